#include "bench/load/simulated_raylet.h"

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "bench/load/ray_requests.h"
#include "grpc/health/v1/health.pb.h"
#include "ray/channels_2_57.pb.h"
#include "ray/kv.pb.h"
#include "ray/node.pb.h"
#include "ray/syncer.pb.h"

namespace gcs::bench {
namespace {

namespace sync = wire::syncer;

constexpr double kMemory = 256e9;
// How often a raylet asks whether it is alive, and how often it looks for a change to report.
constexpr absl::Duration kCheckPeriod = absl::Seconds(60);
constexpr absl::Duration kLookPeriod = absl::Milliseconds(100);
constexpr absl::Duration kReopenAfter = absl::Seconds(2);
// Workers are numbered after their actors, and above all nodes.
constexpr uint64_t kFirstWorker = 1'000'000;

int64_t NowInMicros() { return absl::ToInt64Microseconds(MonotonicNow()); }

template <typename Request>
Request Parsed(grpc::ByteBuffer& bytes) {
  Request request;
  ExitUnlessOk(Expect(Parse(bytes, request)));
  return request;
}

std::pair<std::string, int> IdOf(const wire::Bundle& bundle) {
  return {bundle.bundle_id().placement_group_id(), bundle.bundle_id().bundle_index()};
}

constexpr auto kMustSucceed = [](const auto& reply) { ExitUnlessOk(reply.status()); };

}  // namespace

void Cluster::Delays::Add(absl::Duration delay) {
  ++count;
  sum += delay;
  longest = std::max(longest, delay);
}

SimulatedRaylet::SimulatedRaylet(Cluster& cluster, uint64_t number, int port)
    : cluster_(cluster),
      number_(number),
      port_(port),
      link_(cluster.arguments, /*inflates=*/is_observer()),
      subscriber_(link_, "ControlPlanePubSubGcsService", number, nullptr) {
  cluster.raylets.push_back(this);
  cluster.by_id[id_] = this;
}

wire::Address SimulatedRaylet::AddressOf(uint64_t worker) const {
  wire::Address address;
  address.set_node_id(id_);
  address.set_worker_id(RayId(kFirstWorker + worker));
  address.set_ip_address("127.0.0.1");
  address.set_port(port_);
  return address;
}

void SimulatedRaylet::Join(const StatusCallback& done) {
  wire::RegisterNodeRequest request;
  wire::GcsNodeInfo& node = *request.mutable_node_info();
  node.set_node_id(id_);
  node.set_node_manager_address("127.0.0.1");
  node.set_node_manager_port(port_);
  Quantities available;
  Describe(*node.mutable_resources_total(), available);
  JoinRayCluster(link_, cluster_.arguments, [this, request, done](const absl::Status& status) {
    ExitUnlessOk(status);
    link_.Call<wire::RegisterNodeReply>(request, [this, done](const auto& reply) {
      ExitUnlessOk(reply.status());
      OpenStream();
      check_.FireWithin(kCheckPeriod * (number_ + 1) / cluster_.arguments.count);
      Subscribe(done);
    });
  });
}

void SimulatedRaylet::Subscribe(const StatusCallback& done) {
  namespace channels = wire::from_2_57;
  if (is_observer()) {
    subscriber_.Observe([this](const wire::PubMessage& message) {
      if (message.channel_type() != channels::GCS_NODE_ADDRESS_AND_LIVENESS_CHANNEL) return;
      channels::PubMessage body;
      ExitUnlessOk(
          Expect(body.ParseFromString(message.SerializeAsString()) &&
                 body.node_address_and_liveness_message().state() == wire::GcsNodeInfo::ALIVE));
      SeeNode(message.key_id());
    });
  }
  const auto list_nodes = [this, done](const absl::Status& status) {
    ExitUnlessOk(status);
    const wire::GetAllNodeAddressAndLivenessRequest request;
    if (!is_observer()) {
      return link_.Call<Unparsed>(request, [done](const auto& reply) { done(reply.status()); });
    }
    link_.Call<wire::GetAllNodeAddressAndLivenessReply>(request, [this, done](const auto& reply) {
      ExitUnlessOk(reply.status());
      for (const auto& node : reply->node_info_list()) SeeNode(node.node_id());
      done(absl::OkStatus());
    });
  };
  subscriber_.Start({channels::GCS_NODE_ADDRESS_AND_LIVENESS_CHANNEL, channels::GCS_JOB_CHANNEL,
                     channels::GCS_WORKER_DELTA_CHANNEL},
                    list_nodes);
}

void SimulatedRaylet::SeeNode(const std::string& node_id) {
  if (nodes_.insert(node_id).second) ++cluster_.nodes_known;
}

void SimulatedRaylet::CheckAlive() {
  wire::CheckAliveRequest request;
  request.add_node_ids(id_);
  link_.Call<wire::CheckAliveReply>(request, [this](const auto& reply) {
    ExitUnlessOk(reply.ok() ? Expect(reply->raylet_alive(0)) : reply.status());
    check_.FireWithin(kCheckPeriod);
  });
}

void SimulatedRaylet::Describe(Quantities& total, Quantities& available) const {
  total["CPU"] = kCpus;
  total["memory"] = kMemory;
  total["object_store_memory"] = kMemory / 4;
  total[absl::StrCat("node:10.0.", number_ / 256, ".", number_ % 256)] = 1;
  for (const auto& [bundle, cpus] : committed_) {
    const std::string group = absl::BytesToHexString(bundle.first);
    for (const std::string& suffix :
         {absl::StrCat("_group_", bundle.second, "_", group), "_group_" + group}) {
      total["CPU" + suffix] += cpus;
      total["bundle" + suffix] += 1000;
    }
  }
  available = total;
  available["CPU"] = std::max(free_cpus_, 0.0);
  available["object_store_memory"] -= 1e6 * static_cast<double>(versions_.size() % 64);
}

void* SimulatedRaylet::Then(Work work) {
  return Network().Expect([this, stream = stream_, work = std::move(work)](bool ok) mutable {
    if (stream != stream_) return;
    if (ok) return work();
    if (!link_.outlives_server()) ExitUnlessOk(Unavailable("a syncer stream has broken"));
    stream_ = nullptr;
    is_writing_ = true;
    open_.FireWithin(kReopenAfter);
  });
}

void SimulatedRaylet::OpenStream() {
  auto& context = Lasting<grpc::ClientContext>();
  link_.Prepare(context);
  context.AddMetadata("node_id", absl::BytesToHexString(id_));
  stream_ = link_.stub()
                .PrepareCall(&context, "/ray.rpc.syncer.RaySyncer/StartSync", &Network().queue())
                .release();
  stream_->StartCall(Then([this] {
    SendCachedViews(0);
    // Spreads the raylets over the period.
    view_.FireWithin(cluster_.arguments.period * (number_ + 1) / cluster_.arguments.count);
    ReadViews();
  }));
}

void SimulatedRaylet::SendCachedViews(size_t next) {
  if (next < cluster_.cached_views.size()) {
    return stream_->Write(cluster_.cached_views[next],
                          Then([this, next] { SendCachedViews(next + 1); }));
  }
  if (next > 0) ++cluster_.reconnected;
  is_writing_ = false;
  SendView();
}

void SimulatedRaylet::SendView() {
  view_.FireWithin(cluster_.arguments.period);
  has_news_ = std::exchange(is_writing_, true);
  if (has_news_) return;
  sync::ResourceViewSyncMessage view;
  Describe(*view.mutable_resources_total(), *view.mutable_resources_available());
  last_view_.set_node_id(id_);
  last_view_.set_version(versions_.emplace_back(NowInMicros()));
  last_view_.set_sync_message(view.SerializeAsString());
  sync::RaySyncMessageBatch batch;
  *batch.add_messages() = last_view_;
  stream_->Write(ToBuffer(batch), Then([this] {
                   is_writing_ = false;
                   if (has_news_) SendView();
                 }));
}

void SimulatedRaylet::ReadViews() {
  stream_->Read(&incoming_, Then([this] {
    if (is_observer()) CheckViews();
    incoming_.Clear();
    ReadViews();
  }));
}

void SimulatedRaylet::CheckViews() {
  const auto batch = Parsed<sync::RaySyncMessageBatch>(incoming_);
  for (const sync::RaySyncMessage& message : batch.messages()) {
    const auto [seen, is_new] = versions_seen_.try_emplace(message.node_id());
    ExitUnlessOk(Expect(message.node_id() != id_));
    if (message.version() <= seen->second) continue;
    is_new ? void(++cluster_.views_known) : CountDelay(message.node_id(), seen->second);
    seen->second = message.version();
  }
}

void SimulatedRaylet::CountDelay(const std::string& node_id, int64_t version_seen) {
  const std::vector<int64_t>& versions = cluster_.by_id.at(node_id)->versions_;
  const auto next = std::ranges::upper_bound(versions, version_seen);
  if (next != versions.end()) cluster_.delays.Add(absl::Microseconds(NowInMicros() - *next));
}

void SimulatedRaylet::CountMissedChanges() {
  for (const auto& [node_id, version] : versions_seen_) CountDelay(node_id, version);
}

void SimulatedRaylet::OnCall(rpc::ServerCall& call, grpc::ByteBuffer& request) {
  const auto is = [&](absl::string_view method) { return absl::EndsWith(call.path(), method); };
  if (is("/WaitForActorRefDeleted")) return;
  if (is("/Check")) {
    grpc::health::v1::HealthCheckResponse health;
    health.set_status(grpc::health::v1::HealthCheckResponse::SERVING);
    return call.WriteAndFinish(ToBuffer(health));
  }
  if (is("/GetResourceLoad")) {
    wire::GetResourceLoadReply load;
    wire::ResourcesData& data = *load.mutable_resources();
    data.set_node_id(id_);
    Describe(*data.mutable_resources_total(), *data.mutable_resources_available());
    return call.WriteAndFinish(ToBuffer(load));
  }
  std::string reply;
  if (is("/RequestWorkerLease")) {
    reply = Lease(Parsed<wire::RequestWorkerLeaseRequest>(request)).SerializeAsString();
  } else if (is("/NotifyGCSRestart")) {
    Subscribe(ExitUnlessOk);
  } else if (is("/KillLocalActor")) {
    Kill(Parsed<wire::KillLocalActorRequest>(request));
  } else if (is("/PrepareBundleResources")) {
    wire::PrepareBundleResourcesReply prepared;
    prepared.set_success(Prepare(Parsed<wire::PrepareBundleResourcesRequest>(request)));
    reply = prepared.SerializeAsString();
  } else if (is("/CommitBundleResources")) {
    Commit(Parsed<wire::CommitBundleResourcesRequest>(request));
  } else if (is("/RemovePlacementGroupBundles")) {
    Release(Parsed<wire::RemovePlacementGroupBundlesRequest>(request));
  }
  call.WriteAndFinish(ToBuffer(std::move(reply)));
}

// The actors go round the nodes by their numbers.
wire::RequestWorkerLeaseReply SimulatedRaylet::Lease(
    const wire::RequestWorkerLeaseRequest& request) {
  const uint64_t actor = NumberOfActor(request.lease_spec().actor_id());
  const SimulatedRaylet& home = *cluster_.raylets[actor % cluster_.raylets.size()];
  wire::RequestWorkerLeaseReply reply;
  if (&home != this) {
    *reply.mutable_retry_at_raylet_address() = home.AddressOf(actor);
    reply.mutable_retry_at_raylet_address()->clear_worker_id();
    return reply;
  }
  *reply.mutable_worker_address() = AddressOf(actor);
  if (!actors_.insert(actor).second) return reply;
  ++cluster_.workers;
  --free_cpus_;
  view_.FireWithin(kLookPeriod);
  wire::AddWorkerInfoRequest worker;
  worker.mutable_worker_data()->set_is_alive(true);
  *worker.mutable_worker_data()->mutable_worker_address() = reply.worker_address();
  link_.Call<wire::AddWorkerInfoReply>(worker, kMustSucceed);
  wire::InternalKVExistsRequest code;
  code.set_key("the actor's class");
  link_.Call<wire::InternalKVExistsReply>(code, kMustSucceed);
  return reply;
}

void SimulatedRaylet::Kill(const wire::KillLocalActorRequest& request) {
  const uint64_t actor = NumberOfActor(request.intended_actor_id());
  if (actors_.erase(actor) == 0) return;
  ++free_cpus_;
  view_.FireWithin(kLookPeriod);
  link_.Call<wire::ReportWorkerFailureReply>(
      EndOfWorker(AddressOf(actor), wire::INTENDED_SYSTEM_EXIT), [this](const auto& reply) {
        ExitUnlessOk(reply.status());
        --cluster_.workers;
      });
}

bool SimulatedRaylet::Prepare(const wire::PrepareBundleResourcesRequest& request) {
  std::map<BundleId, double> asked;
  double cpus = 0;
  for (const wire::Bundle& bundle : request.bundle_specs()) {
    if (!prepared_.contains(IdOf(bundle)))
      cpus += asked[IdOf(bundle)] = bundle.unit_resources().at("CPU");
  }
  if (cpus > free_cpus_) return false;
  free_cpus_ -= cpus;
  cluster_.bundles += asked.size();
  prepared_.merge(asked);
  return true;
}

void SimulatedRaylet::Commit(const wire::CommitBundleResourcesRequest& request) {
  for (const wire::Bundle& bundle : request.bundle_specs())
    committed_[IdOf(bundle)] = prepared_.at(IdOf(bundle));
  view_.FireWithin(kLookPeriod);
}

void SimulatedRaylet::Release(const wire::RemovePlacementGroupBundlesRequest& request) {
  for (const wire::Bundle& bundle : request.bundle_specs()) {
    const auto held = prepared_.extract(IdOf(bundle));
    if (!held) continue;
    committed_.erase(held.key());
    free_cpus_ += held.mapped();
    --cluster_.bundles;
  }
  view_.FireWithin(kLookPeriod);
}

}  // namespace gcs::bench
