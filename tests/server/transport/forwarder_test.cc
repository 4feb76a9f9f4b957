#include "server/transport/forwarder.h"

#include <sys/socket.h>

#include "tests/support/fake_call.h"
#include "tests/support/matchers.h"
#include "tools/process/servers.h"

namespace gcs::rpc {
namespace {

struct Forwarding final : Protocol {
  explicit Forwarding(IoThreads& threads) : forwarder(threads, Must(ClientCredentials::Load({}))) {}

  bool Serves(absl::string_view /*path*/) const override { return true; }
  std::unique_ptr<ServerCall::Handler> Serve(ServerCall& call) override {
    return forwarder.Forward(call);
  }

  Forwarder forwarder;
};

// A standby that freezes cancels nothing, so the leader has to know the deadline itself.
TEST(ForwarderTest, TheCallToTheLeaderHasItsCallersDeadline) {
  FileDescriptor silent_leader;
  const int port = ReservePort(silent_leader);
  ASSERT_EQ(listen(silent_leader.get(), 1), 0);
  GrpcLoop loop(std::make_unique<grpc::CompletionQueue>());
  IoThreads threads(loop);
  Forwarding standby(threads);
  standby.forwarder.SetLeader(absl::StrCat("127.0.0.1:", port));

  FakeCall call(loop, standby, "/gcs.v1.KeyValueService/Put", {.timeout = absl::Milliseconds(50)});
  call.on_end = [&] { loop.Stop(); };
  loop.Run();
  EXPECT_FAILS(call.status.value_or(absl::OkStatus()), kDeadlineExceeded);
}

}  // namespace
}  // namespace gcs::rpc
