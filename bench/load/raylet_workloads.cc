#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <thread>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "bench/load/ray_link.h"
#include "grpc/health/v1/health.pb.h"
#include "ray/channels_2_57.pb.h"
#include "ray/node.pb.h"
#include "ray/raylet.pb.h"
#include "ray/syncer.pb.h"
#include "server/transport/grpc_call.h"
#include "tools/process/process.h"

namespace gcs::bench {
namespace {

namespace sync = wire::syncer;

constexpr uint64_t kJoiningAtOnce = 64;
// How often each raylet's resources change, and how often it asks whether it is alive.
constexpr absl::Duration kViewPeriod = absl::Seconds(10);
constexpr absl::Duration kCheckPeriod = absl::Seconds(60);

// Answers the server's health checks and polls of load, on a port for each raylet.
class RayletPorts {
 public:
  explicit RayletPorts(uint64_t count) : ports_(count) {
    grpc::ServerBuilder builder;
    for (int& port : ports_) {
      builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port);
    }
    builder.RegisterAsyncGenericService(&service_);
    loop_.emplace(builder.AddCompletionQueue());
    server_ = builder.BuildAndStart();
    rpc::GrpcCall::AcceptAll(*loop_, server_->c_server(), router_);
    std::thread([this] { loop_->Run(); }).detach();
  }

  int port(uint64_t raylet) const { return ports_[raylet]; }

 private:
  static std::unique_ptr<rpc::ServerCall::Handler> Answer(rpc::ServerCall& call) {
    grpc::health::v1::HealthCheckResponse health;
    health.set_status(grpc::health::v1::HealthCheckResponse::SERVING);
    wire::GetResourceLoadReply load;
    (*load.mutable_resources()->mutable_resources_total())["CPU"] = 64;
    call.WriteAndFinish(absl::EndsWith(call.path(), "/Check") ? ToBuffer(health) : ToBuffer(load));
    return nullptr;
  }

  std::vector<int> ports_;
  grpc::AsyncGenericService service_;
  std::optional<GrpcLoop> loop_;
  std::unique_ptr<grpc::Server> server_;
  const rpc::ServerCall::Router router_ = Answer;
};

// What all raylets together have learnt.
struct Tally {
  std::atomic<uint64_t> nodes = 0;
  std::atomic<uint64_t> first_views = 0;
  std::atomic<uint64_t> views = 0;
  std::atomic<int64_t> view_delay_us = 0;
};

// Does what a raylet without work does with the server. A view's version is when it was made.
class Raylet {
 public:
  Raylet(const Arguments& a, uint64_t number, int port, Tally& tally)
      : number_(number),
        port_(port),
        first_pause_(kViewPeriod * (number + 1) / a.count),
        tally_(tally),
        link_(a.address) {}

  void Join(const StatusCallback& done) {
    JoinRayCluster(link_, [this, done](const absl::Status& status) {
      ExitUnlessOk(status);
      link_.Call<wire::RegisterNodeReply>(Registration(), [this, done](const auto& reply) {
        ExitUnlessOk(reply.status());
        OpenStream();
        check_.FireWithin(first_pause_ * absl::FDivDuration(kCheckPeriod, kViewPeriod));
        Subscribe(done);
      });
    });
  }

 private:
  wire::RegisterNodeRequest Registration() const {
    wire::RegisterNodeRequest request;
    wire::GcsNodeInfo& node = *request.mutable_node_info();
    node.set_node_id(id_);
    node.set_node_manager_address("127.0.0.1");
    node.set_node_manager_port(port_);
    (*node.mutable_resources_total())["CPU"] = 64;
    return request;
  }

  void Subscribe(const StatusCallback& done) {
    const auto on_nodes = [this, done](const auto& reply) {
      if (!reply.ok()) return done(reply.status());
      for (const auto& node : reply->node_info_list()) See(node.node_id());
      done(absl::OkStatus());
    };
    subscriber_.Start({wire::from_2_57::GCS_NODE_ADDRESS_AND_LIVENESS_CHANNEL,
                       wire::from_2_57::GCS_JOB_CHANNEL, wire::from_2_57::GCS_WORKER_DELTA_CHANNEL},
                      [this, on_nodes](const absl::Status& status) {
                        ExitUnlessOk(status);
                        link_.Call<wire::GetAllNodeAddressAndLivenessReply>(
                            wire::GetAllNodeAddressAndLivenessRequest(), on_nodes);
                      });
  }

  void See(const std::string& node_id) { tally_.nodes += nodes_.insert(node_id).second ? 1 : 0; }

  void OnNews(const wire::PubMessage& message) {
    wire::from_2_57::PubMessage body;
    ExitUnlessOk(
        Expect(body.ParseFromString(message.SerializeAsString()) &&
               body.node_address_and_liveness_message().state() == wire::GcsNodeInfo::ALIVE));
    See(message.key_id());
  }

  void CheckAlive() {
    wire::CheckAliveRequest request;
    request.add_node_ids(id_);
    link_.Call<wire::CheckAliveReply>(request, [this](const auto& reply) {
      ExitUnlessOk(reply.ok() ? Expect(reply->raylet_alive(0)) : reply.status());
      check_.FireWithin(kCheckPeriod);
    });
  }

  static void* Then(Work work) {
    return Network().Expect([work = std::move(work)](bool ok) mutable {
      ExitUnlessOk(ok ? absl::OkStatus() : Unavailable("a syncer stream has broken"));
      work();
    });
  }

  void OpenStream() {
    link_.Prepare(context_);
    context_.AddMetadata("node_id", absl::BytesToHexString(id_));
    stream_ = link_.stub().PrepareCall(&context_, "/ray.rpc.syncer.RaySyncer/StartSync",
                                       &Network().queue());
    stream_->StartCall(Then([this] {
      SendView();
      ReadViews();
    }));
  }

  static int64_t NowInMicros() { return absl::ToInt64Microseconds(MonotonicNow()); }

  void SendView() {
    sync::ResourceViewSyncMessage view;
    (*view.mutable_resources_total())["CPU"] = 64;
    (*view.mutable_resources_available())["CPU"] = static_cast<double>(++views_sent_ % 64);
    sync::RaySyncMessageBatch batch;
    sync::RaySyncMessage& message = *batch.add_messages();
    message.set_node_id(id_);
    message.set_version(NowInMicros());
    message.set_sync_message(view.SerializeAsString());
    stream_->Write(ToBuffer(batch), Then([this] {
                     view_.FireWithin(views_sent_ == 1 ? first_pause_ : kViewPeriod);
                   }));
  }

  void ReadViews() {
    stream_->Read(&incoming_, Then([this] {
      sync::RaySyncMessageBatch batch;
      ExitUnlessOk(Expect(Parse(incoming_, batch)));
      for (const sync::RaySyncMessage& message : batch.messages()) {
        const auto [known, is_new] = versions_.try_emplace(message.node_id());
        ExitUnlessOk(Expect(std::exchange(known->second, message.version()) < message.version()));
        tally_.first_views += is_new ? 1 : 0;
        ++tally_.views;
        tally_.view_delay_us += NowInMicros() - message.version();
      }
      ReadViews();
    }));
  }

  const uint64_t number_;
  const std::string id_ = RayId(number_);
  const int port_;
  // Spreads the raylets over the period.
  const absl::Duration first_pause_;
  Tally& tally_;
  Link link_;
  RaySubscriber subscriber_{link_, "ControlPlanePubSubGcsService", number_,
                            [this](const wire::PubMessage& message) { OnNews(message); }};
  absl::flat_hash_set<std::string> nodes_;
  absl::flat_hash_map<std::string, int64_t> versions_;
  uint64_t views_sent_ = 0;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream_;
  grpc::ByteBuffer incoming_;
  Timer view_{Network(), [this] { SendView(); }};
  Timer check_{Network(), [this] { CheckAlive(); }};
};

// They have joined when each knows all the others and their resources. A death ends it.
absl::Status RunRaylets(const Arguments& a) {
  GCS_RETURN_IF_ERROR(ConnectToRay(a).status());
  const auto& ports = Lasting<RayletPorts>(a.count);
  auto& tally = Lasting<Tally>();
  const auto join = [&](Pipeline::Done done) {
    Lasting<Raylet>(a, done.number, ports.port(done.number), tally).Join(done);
  };
  const Meter start(a);
  GCS_RETURN_IF_ERROR(Pipeline::Run(a.count, kJoiningAtOnce, join, OnNetwork()).status());
  GCS_RETURN_IF_ERROR(Expect(WaitUntil([&] {
    return tally.nodes == a.count * a.count && tally.first_views == a.count * (a.count - 1);
  })));
  const double joined = start.seconds();

  const Meter meter(a);
  tally.views = 0;
  tally.view_delay_us = 0;
  absl::SleepFor(a.window);
  Print({{"join_seconds", joined},
         {"cores", meter.server_cpu_seconds() / meter.seconds()},
         {"view_delay_ms",
          static_cast<double>(tally.view_delay_us) / 1000 / static_cast<double>(tally.views)},
         {"mebibytes", meter.server_mebibytes()}});
  return absl::OkStatus();
}

}  // namespace

void AddRayletWorkloads(Workloads& workloads) { workloads["ray-raylets"] = RunRaylets; }

}  // namespace gcs::bench
