#include <filesystem>

#include "absl/strings/str_cat.h"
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
  ExpectRefusal({"--memory-quota=8GiBs"}, 2, "'8GiBs' is not a size");
  ExpectRefusal({"--listen=:0"}, 2, "anyone who reaches 0.0.0.0:0");
  ExpectRefusal({"--keep-tasks=-1"}, 2, "'-1' is not a whole number");
  ExpectRefusal({"--listen=0.0.0.0:0"}, 2, "--allow-unauthenticated");
  ExpectRefusal({"--token-file=/dev/null"}, 2, "/dev/null is empty");
  ExpectRefusal({"--checkpoint-to=/backups"}, 2, "starts with gs://, s3:// or file://");
  ExpectRefusal({"--checkpoint-every=1m"}, 2, "need --checkpoint-to");
  ExpectRefusal({"--keep-identity"}, 2, "needs --restore-from");
  ExpectRefusal({"--stor=redis://:secret@host"}, 2, "'--stor' is no");
  ExpectRefusal({"--frobnicate"}, 2, "'--frobnicate'");
  ExpectRefusal({"--redis-password-file=/no/such/file"}, 2, "No such file");
}

TEST(GcsdTest, AmountsAreTakenAsPeopleWriteThemAndAnUnknownVariableIsNamed) {
  Process server({"env", "GCS_MEMORY_QUOTA=8 GiB", "GCS_STROE=disk:x", "GCS_SERVER=a:1", kGcsd,
                  kAnyPort, "--store=memory:", "--change-log-bytes=64MiB", "--wait-for-store=1d"});
  EXPECT_OK(server.AwaitLine("serving"));
  EXPECT_THAT(server.err(), HasSubstr("the variable GCS_STROE is set"));
  EXPECT_THAT(server.err(), testing::Not(testing::ContainsRegex("GCS_(SERVER|MEMORY)")));
}

TEST(GcsdTest, AStoreWithAnotherClusterThanExpectedIsLeftAlone) {
  RedisProcess redis;
  Must(redis.Start());
  const std::string store = "--store=" + redis.url();
  ExpectRefusal({kAnyPort, store, "--expect-cluster-id=abcd"}, 1, "holds no cluster");
  EXPECT_EQ(redis.Cli({"DBSIZE"}), "0");
  Process first({kGcsd, kAnyPort, store});
  const std::string id = Must(first.AwaitLine("leading the cluster "));
  ExpectRefusal({kAnyPort, store, "--expect-cluster-id=abcd"}, 1, "holds the cluster " + id);
  EXPECT_OK(ServerProcess(kGcsd, {store, "--expect-cluster-id=" + id}).StandBy());
}

TEST(GcsdTest, APortInUseIsNamedAndTheStoreLeftAlone) {
  LiveStore first;
  const TempDir directory;
  ExpectRefusal({"--listen=" + first.server().address(), "--store=disk:" + directory.Path()}, 1,
                first.server().address() + ": Address already in use");
  EXPECT_TRUE(std::filesystem::is_empty(directory.Path()));
}

TEST(GcsdTest, AnUnreachableRedisAndAWrongPasswordAreNamed) {
  RedisProcess redis({"--requirepass", "right"});
  const std::string store = "--store=" + redis.url();
  ExpectRefusal({kAnyPort, store}, 1, redis.address() + ": cannot reach Redis: Connection refused");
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

TEST(GcsdTest, ARedisThatIsNotYetThereIsWaitedForOnRequest) {
  RedisProcess redis;
  ServerProcess server(kGcsd, {"--store=" + redis.url(), "--wait-for-store=1h"});
  Must(server.Start("waiting for the store"));
  Must(redis.Start());
  EXPECT_OK(server.process().AwaitLine("serving"));
}

TEST(GcsdTest, ToAClientAPortAloneIsOnThisMachine) {
  LiveStore store;
  const std::string address = store.server().address();
  EXPECT_OK(GcsClient::Connect({.address = address.substr(address.find(':'))}));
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
