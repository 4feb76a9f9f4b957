#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "accessors/admin_accessor.h"
#include "accessors/key_value_accessor.h"
#include "base/host_port.h"
#include "gcs/v1/task.pb.h"
#include "grpc/health/v1/health.pb.h"
#include "proto/methods.h"
#include "tests/support/flood.h"
#include "tests/support/live_store.h"
#include "tests/support/plain_call.h"
#include "tests/support/ray_messages.h"

namespace gcs {
namespace {

constexpr char kPut[] = "/gcs.v1.KeyValueService/Put";
constexpr char kRayPut[] = "/ray.rpc.InternalKVGcsService/InternalKVPut";

size_t PeakMemory(Process& process) {
  std::ifstream status(absl::StrCat("/proc/", process.pid(), "/status"));
  size_t kib = 0;
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  status >> kib;
  return kib * kKiB;
}

FileDescriptor Dial(const std::string& address) {
  const sockaddr_in target{.sin_family = AF_INET,
                           .sin_port = htons(Must(HostPort::Parse(address)).port),
                           .sin_addr = {htonl(INADDR_LOOPBACK)}};
  FileDescriptor connection(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&target), sizeof(target)) != 0)
    Must(FileError("connect to", address));
  return connection;
}

absl::Status PutOnce(const std::string& address) {
  v1::PutKeyRequest put;
  put.set_key("k");
  return PlainUnary<v1::PutKeyReply>(address, kPut, put).status();
}

// The command for a gcsd that a shell starts after `setup`.
std::vector<std::string> InShell(const std::string& setup, const std::string& flags) {
  return {"sh", "-c", absl::StrCat(setup, "; exec ", kGcsd, " ", flags)};
}

TEST(PressureTest, WritesThatWaitForAFrozenRedisAreBoundedOverBothProtocols) {
  LiveStore live("redis");
  v1::PutKeyRequest put;
  put.set_key("k");
  put.set_value(std::string(kMiB, 'x'));
  const grpc::ByteBuffer ours = ToBuffer(put);
  const grpc::ByteBuffer rays = ToBuffer(ray::PutOf("k", put.value()));
  const size_t idle = PeakMemory(live.server().process());

  live.redis().process().Freeze();
  Must(live.server().process().AwaitLine("waiting for the storage"));
  Flood flood(live.server().address());
  for (int i = 0; i < 300; ++i) {
    flood.Start(kPut, ours);
    flood.Start(kRayPut, rays);
  }
  while (flood.open() > 64) ASSERT_EQ(flood.Next(), Code::kUnavailable);
  EXPECT_LT(PeakMemory(live.server().process()), idle + 400 * kMiB);
  live.redis().process().Signal(SIGCONT);
  size_t stored = 0;
  while (flood.open() > 0) stored += flood.Next() == Code::kOk ? 1 : 0;
  EXPECT_GT(stored, 30);
}

TEST(PressureTest, ARequestOfCountlessEmptyPartsIsRefusedUnparsed) {
  LiveStore live;
  v1::TransactRequest transaction;
  transaction.add_operations();
  v1::AddTaskEventsRequest events;
  events.add_attempts()->add_spans();
  for (auto [path, bytes] :
       {std::pair(PathOf(MethodTaking<v1::TransactRequest>()), transaction.SerializeAsString()),
        std::pair(PathOf(MethodTaking<v1::AddTaskEventsRequest>()), events.SerializeAsString())}) {
    while (bytes.size() < 16 * kMiB) bytes += bytes;
    PlainCall call(live.server().address(), path);
    call.Write(ToBuffer(bytes));
    EXPECT_FAILS(call.Finish(), kInvalidArgument, "one call takes up to");
  }
  EXPECT_LT(PeakMemory(live.server().process()), 400 * kMiB);
}

TEST(PressureTest, ConnectionsPastTheLimitOnDescriptorsAreRefusedUntilOthersHaveGone) {
  const TempDir directory;
  FileDescriptor reservation;
  const std::string address = absl::StrCat("127.0.0.1:", ReservePort(reservation));
  Process server(InShell("ulimit -n 256",
                         absl::StrCat("--listen=", address, " --store=disk:", directory.Path())));
  Must(server.AwaitLine("serving"));
  const auto client = Must(GcsClient::Connect({.address = address, .timeout = absl::Minutes(2)}));

  std::vector<FileDescriptor> connections(400);
  for (FileDescriptor& connection : connections) connection = Dial(address);
  Must(server.AwaitLine("refusing connections"));
  // Enough for the store to need new files.
  for (int i = 0; i < 3; ++i)
    EXPECT_OK(
        AWAIT(PutResult, client->Kv().AsyncPut("ns", "k", std::string(40 * kMiB, 'x'), done)));

  connections.clear();
  EXPECT_TRUE(WaitUntil([&] { return PutOnce(address).ok(); }));
}

TEST(PressureTest, TheSoftLimitOnDescriptorsIsRaised) {
  Process server(
      InShell("ulimit -Sn 256; ulimit -Hn 1000", "--listen=127.0.0.1:0 --store=memory:"));
  Must(server.AwaitLine("serving"));
  EXPECT_THAT(Must(ReadFile(absl::StrCat("/proc/", server.pid(), "/limits"))),
              testing::ContainsRegex("open files +1000 +1000"));
}

TEST(PressureTest, AStopEndsEveryOpenCallWithUnavailable) {
  const grpc::ByteBuffer request = ToBuffer(ray::PutOf("k", "v"));
  for (int round = 0; round < 12; ++round) {
    LiveStore live("memory", {absl::StrCat("--io-threads=", round % 4)});
    std::atomic<int> answered = 0;
    const auto call_until_it_fails = [&] {
      Flood flood(live.server().address());
      for (int i = 0; i < 8; ++i) flood.Start(kRayPut, request);
      for (; flood.open() > 0; ++answered) {
        const Code code = flood.Next();
        ASSERT_THAT(code, testing::AnyOf(Code::kOk, Code::kUnavailable));
        if (code == Code::kOk) flood.Start(kRayPut, request);
      }
    };
    std::array<std::jthread, 8> callers;
    for (std::jthread& caller : callers) caller = std::jthread(call_until_it_fails);
    EXPECT_TRUE(WaitUntil([&] { return answered > 500; }));
    live.server().process().Signal(SIGTERM);
  }
}

TEST(PressureTest, AHealthWatchFollowsTheCheck) {
  using Health = grpc::health::v1::HealthCheckResponse;
  LiveStore live("redis");
  ServerProcess standby(kGcsd, {"--store=" + live.redis().url()});
  Must(standby.StandBy());
  const auto client = live.Connect();
  ASSERT_TRUE(WaitUntil([&] {
    return !Must(AWAIT(v1::ServerStatus, client->Admin().AsyncGetStatus(done))).standbys().empty();
  }));
  standby.process().Freeze();

  PlainCall watch(live.server().address(), "/grpc.health.v1.Health/Watch");
  watch.Write(ToBuffer(grpc::health::v1::HealthCheckRequest()));
  const auto next = [&] {
    Health health;
    return watch.Read(health) ? health.status() : Health::UNKNOWN;
  };
  EXPECT_EQ(next(), Health::SERVING);
  live.redis().process().Freeze();
  EXPECT_EQ(next(), Health::NOT_SERVING);
  live.redis().process().Signal(SIGCONT);
  EXPECT_EQ(next(), Health::SERVING);
}

TEST(PressureTest, OnlySigintAndSigtermStopTheServer) {
  LiveStore live;
  for (const auto& [signal, name] :
       {std::pair(SIGHUP, "SIGHUP"), {SIGUSR1, "SIGUSR1"}, {SIGUSR2, "SIGUSR2"}}) {
    live.server().process().Signal(signal);
    EXPECT_OK(live.server().process().AwaitLine(absl::StrCat("ignoring ", name)));
  }
  EXPECT_OK(PutOnce(live.server().address()));
}

TEST(PressureTest, ABlockedLogHoldsUpNeitherCallsNorTheEnd) {
  const TempDir directory;
  const std::string pipe = directory.Path("log");
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const FileDescriptor unread(open(pipe.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  while (write(unread.get(), "x", 1) == 1) {
  }
  FileDescriptor reservation;
  const std::string address = absl::StrCat("127.0.0.1:", ReservePort(reservation));
  Process server(InShell("exec 2>" + pipe, "--store=memory: --listen=" + address));

  const auto client =
      Must(GcsClient::Connect({.address = address, .connect_timeout = absl::Minutes(1)}));
  EXPECT_OK(AWAIT(PutResult, client->Kv().AsyncPut("ns", "k", "v", done)));
  server.Signal(SIGTERM);
  EXPECT_EQ(server.Wait(), 0);
}

}  // namespace
}  // namespace gcs
