#include <filesystem>

#include "accessors/admin_accessor.h"
#include "accessors/key_value_accessor.h"
#include "base/files.h"
#include "tests/support/live_store.h"

namespace gcs {
namespace {

// It must end with this code and one line that names the cause.
void ExpectRefusal(std::vector<std::string> flags, int exit_code, absl::string_view cause) {
  flags.insert(flags.begin(), kGcsd);
  Process process(flags);
  EXPECT_EQ(process.Wait(), exit_code) << cause;
  EXPECT_THAT(process.err(), HasSubstr(std::string(cause)));
  EXPECT_EQ(std::ranges::count(process.err(), '\n'), 1) << process.err();
}

constexpr char kAnyPort[] = "--listen=127.0.0.1:0";

TEST(GcsdTest, BadFlagsAreNamed) {
  ExpectRefusal({"--store=mysql://x"}, 2, "'mysql:' is not supported");
  ExpectRefusal({"--listen=7379"}, 2, "is not HOST:PORT");
  ExpectRefusal({"--node-timeout=10"}, 2, "--node-timeout: '10' is not a duration");
  ExpectRefusal({"--keep-tasks=-1"}, 2, "'-1' is not a whole number");
  ExpectRefusal({"--frobnicate"}, 2, "'--frobnicate'");
  ExpectRefusal({"--redis-password-file=/no/such/file"}, 2, "No such file");
}

TEST(GcsdTest, APortInUseIsNamedAndTheStoreLeftAlone) {
  LiveStore first;
  const TempDir directory;
  ExpectRefusal({"--listen=" + first.server().address(), "--store=disk:" + directory.Path()}, 1,
                first.server().address() + ": Address already in use");
  EXPECT_TRUE(std::filesystem::is_empty(directory.Path()));
}

TEST(GcsdTest, AStoreInUseIsRefusedAndItsServerGoesOn) {
  for (const char* kind : {"disk", "redis"}) {
    LiveStore live(kind);
    const auto client = live.Connect();
    const auto status = Must(AWAIT(v1::ServerStatus, client->Admin().AsyncGetStatus(done)));
    ExpectRefusal({kAnyPort, "--store=" + status.storage().location()}, 1,
                  "in use by another server");
    EXPECT_OK(AWAIT(PutResult, client->Kv().AsyncPut("", "k", "v", done)));
  }
}

TEST(GcsdTest, AnUnreachableRedisAndAWrongPasswordAreNamed) {
  RedisProcess redis({"--requirepass", "right"});
  const std::string store = "--store=" + redis.url();
  ExpectRefusal({kAnyPort, store}, 1, redis.url() + ": cannot reach Redis: Connection refused");
  Must(redis.Start());
  const std::string file = redis.directory().Path("password");
  Must(WriteFileSynced(file, "wrong\n"));
  ExpectRefusal({kAnyPort, store, "--redis-password-file=" + file}, 1,
                "refused the user name or password");

  Must(WriteFileSynced(file, "right\n"));
  EXPECT_OK(ServerProcess(kGcsd, {store, "--redis-password-file=" + file}).Start());
  EXPECT_OK(
      Process({"env", "GCS_REDIS_PASSWORD=right", kGcsd, kAnyPort, store}).AwaitLine("serving"));
}

TEST(GcsdTest, AServerThatWasReplacedWhileFrozenAnswersNothingAndEnds) {
  RedisProcess redis;
  Must(redis.Start());
  ServerProcess old_server(kGcsd, {"--store=" + redis.url()});
  ServerProcess new_server(kGcsd, {"--store=" + redis.url()});
  Must(old_server.Start());
  const auto client =
      Must(GcsClient::Connect({.address = old_server.address() + "," + new_server.address()}));
  Must(AWAIT(PutResult, client->Kv().AsyncPut("", "k", "old", done)));
  old_server.process().Freeze();
  Must(new_server.Start());
  const auto other = Must(GcsClient::Connect({.address = new_server.address()}));
  Must(AWAIT(PutResult, other->Kv().AsyncPut("", "k", "new", done)));

  const auto read = AWAIT(v1::KeyValue, client->Kv().AsyncGet("", "k", done);
                          old_server.process().Signal(SIGCONT));
  EXPECT_EQ(Must(read).value(), "new");
  EXPECT_EQ(old_server.process().Wait(), 1);
  EXPECT_THAT(old_server.process().err(), HasSubstr("now belongs to another server"));
}

TEST(GcsdTest, TheClientSaysWhereItLooked) {
  FileDescriptor reservation;
  const std::string address = absl::StrCat("127.0.0.1:", ReservePort(reservation));
  EXPECT_FAILS(GcsClient::Connect({.address = address, .connect_timeout = absl::Milliseconds(50)}),
               kUnavailable, "cannot reach a server at " + address);
  EXPECT_FAILS(GcsClient::Connect({.address = "nowhere"}), kInvalidArgument, "not HOST:PORT");
}

}  // namespace
}  // namespace gcs
