#include "server/transport/acceptor.h"

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <latch>

#include "gcs/v1/node.pb.h"
#include "grpc/health/v1/health.pb.h"
#include "net/grpc_bytes.h"
#include "proto/methods.h"
#include "ray/node.pb.h"
#include "tests/support/flood.h"
#include "tests/support/matchers.h"

namespace gcs::rpc {
namespace {

TEST(AcceptorTest, BehindABusyLoopCallsKeepTheirOrderUpToALimitAndProbesAndHeartbeatsPass) {
  GrpcLoop loop(IoThreads::NewQueueWithoutPolling());
  grpc::ServerBuilder builder;
  grpc::AsyncGenericService service;
  int port = 0;
  builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
      .RegisterAsyncGenericService(&service);
  std::vector<std::unique_ptr<grpc::CompletionQueue>> queues;
  queues.push_back(builder.AddCompletionQueue());
  std::optional<IoThreads> threads;
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  threads.emplace(loop, std::move(queues));

  constexpr int kMostWaiting = 100;
  std::vector<std::string> routed;
  std::vector<std::string> expected = {"/first",
                                       PathOf(MethodTaking<grpc::health::v1::HealthCheckRequest>()),
                                       PathOf(MethodTaking<v1::HeartbeatRequest>()),
                                       PathOf(MethodTaking<::ray::rpc::CheckAliveRequest>())};
  const std::vector<std::string> probes(expected.begin() + 1, expected.end());
  std::latch is_busy(1);
  std::latch may_go_on(1);
  const auto route = [&](ServerCall& call) {
    routed.emplace_back(call.path());
    if (routed.size() == 1) {
      is_busy.count_down();
      may_go_on.wait();
    }
    call.Finish(absl::AbortedError("routed"));
    return nullptr;
  };
  Acceptor acceptor(*threads, server->c_server(), route, kMostWaiting);
  acceptor.Start([&] { loop.Stop(); });

  std::jthread caller([&] {
    Flood flood(absl::StrCat("127.0.0.1:", port));
    const grpc::ByteBuffer request = ToBuffer("");
    flood.Start("/first", request);
    is_busy.wait();
    for (int i = 0; i < kMostWaiting; ++i)
      flood.Start(expected.emplace_back(absl::StrCat("/", i)), request);
    for (const std::string& probe : probes) flood.Start(probe, request);
    flood.Start("/one-too-many", request);
    EXPECT_EQ(flood.Next(), Code::kUnavailable);
    may_go_on.count_down();
    while (flood.open() > 0) EXPECT_EQ(flood.Next(), Code::kAborted);
    server->Shutdown();
  });
  loop.Run();
  caller.join();
  EXPECT_EQ(routed, expected);
}

}  // namespace
}  // namespace gcs::rpc
