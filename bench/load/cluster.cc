#include "bench/load/cluster.h"

#include <grpc/grpc_security.h>
#include <grpcpp/support/channel_arguments.h>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "bench/load/ray_requests.h"
#include "server/transport/acceptor.h"

namespace gcs::bench {
namespace {

constexpr uint64_t kJoiningAtOnce = 64;
constexpr uint64_t kDriver = 1'000'000'000;

// Reads a call's request for its raylet.
class Reader final : public rpc::ServerCall::Handler {
 public:
  Reader(rpc::ServerCall& call, SimulatedRaylet& raylet) : call_(call), raylet_(raylet) {
    call.Read();
  }

  void OnMessage(grpc::ByteBuffer& message) override { raylet_.OnCall(call_, message); }
  void OnEndOfMessages() override { call_.Finish(Invalid("the call has no request")); }

 private:
  rpc::ServerCall& call_;
  SimulatedRaylet& raylet_;
};

// One server on the network's loop has the ports of all.
void AddRaylets(Cluster& cluster) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ALLOW_REUSEPORT, 0);
  const grpc_channel_args core_arguments = arguments.c_channel_args();
  grpc_server* server = grpc_server_create(&core_arguments, nullptr);
  grpc_server_register_completion_queue(server, Network().queue().cq(), nullptr);
  auto& by_port = Lasting<absl::flat_hash_map<std::string, SimulatedRaylet*>>();
  for (uint64_t number = 0; number < cluster.arguments.count; ++number) {
    const int port = grpc_server_add_http2_port(server, "127.0.0.1:0",
                                                grpc_insecure_server_credentials_create());
    ExitUnlessOk(port > 0 ? absl::OkStatus() : Exhausted("no port for raylet ", number));
    by_port[absl::StrCat(port)] = &Lasting<SimulatedRaylet>(cluster, number, port);
  }
  grpc_server_start(server);
  const auto router = [&by_port](rpc::ServerCall& call) {
    const absl::string_view host = call.authority();
    return std::make_unique<Reader>(call, *by_port.at(host.substr(host.rfind(':') + 1)));
  };
  auto& calls =
      Lasting<rpc::Acceptor>(Lasting<rpc::IoThreads>(Network()), server, router, SIZE_MAX);
  Network().Post([&calls] { calls.Start([] {}); });
}

}  // namespace

absl::StatusOr<Cluster*> StartCluster(const Arguments& arguments, Link& driver) {
  auto& cluster = Lasting<Cluster>(arguments);
  AddRaylets(cluster);
  const auto join = [&](Pipeline::Done done) { cluster.raylets[done.number]->Join(done); };
  GCS_RETURN_IF_ERROR(Pipeline::Run(arguments.count, kJoiningAtOnce, join, OnNetwork()).status());
  const uint64_t observers = (arguments.count - 1) / SimulatedRaylet::kObserverEvery + 1;
  GCS_RETURN_IF_ERROR(AwaitCount(cluster.nodes_known, observers * arguments.count));
  GCS_RETURN_IF_ERROR(AwaitCount(cluster.views_known, observers * (arguments.count - 1)));
  GCS_RETURN_IF_ERROR(Ask<wire::AddJobReply>(driver, NewJob(1, DriverOf(cluster))).status());
  return &cluster;
}

wire::Address DriverOf(const Cluster& cluster) { return cluster.raylets[0]->AddressOf(kDriver); }

absl::Status AwaitCount(const std::atomic<uint64_t>& count, uint64_t wanted) {
  const absl::Duration give_up = MonotonicNow() + absl::Minutes(10);
  for (; count != wanted; absl::SleepFor(absl::Milliseconds(2))) {
    if (MonotonicNow() > give_up) return Unavailable("it stays at ", count.load(), " of ", wanted);
  }
  return absl::OkStatus();
}

}  // namespace gcs::bench
