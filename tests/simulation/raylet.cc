#include "tests/simulation/raylet.h"

#include "absl/strings/numbers.h"
#include "grpc/health/v1/health.pb.h"
#include "server/ray/convert/records.h"
#include "server/ray/raylet/syncer.h"
#include "tests/support/ray_messages.h"

namespace gcs::simulation {
namespace {

namespace wire = ray::wire;
using ray::Unpack;

Raylet::BundleId IdOf(const wire::Bundle& bundle) {
  return {bundle.bundle_id().placement_group_id(), bundle.bundle_id().bundle_index()};
}

}  // namespace

Raylet::Raylet(Universe& universe, PeerNetwork& network, RayClient& server, Witness& witness,
               int number)
    : universe_(universe),
      network_(network),
      server_(server),
      witness_(witness),
      number_(number),
      last_worker_(1000 * number) {}

void Raylet::Start() {
  network_.Listen(number_, std::bind_front(&Raylet::OnCall, this));
  server_.Call(ray::NewRaylet(number_, kCpus), [this](const absl::Status& /*status*/) { Tick(); });
}

void Raylet::Kill() {
  is_alive_ = false;
  network_.Close(number_);
  for (const auto& [worker, held] : std::exchange(workers_, {})) network_.Close(worker);
  queued_.clear();
  bundles_.clear();
}

void Raylet::EndWorker(int worker) {
  workers_.erase(worker);
  network_.Close(worker);
  server_.Call(ray::EndOfWorker(ray::AddressOf(number_, worker)));
}

void Raylet::OnCall(const std::string& method, const std::string& request, const Answer& answer) {
  if (method == "RequestWorkerLease")
    return Lease(Unpack<wire::RequestWorkerLeaseRequest>(request), answer);
  std::string reply;
  if (method == "Check") {
    grpc::health::v1::HealthCheckResponse health;
    health.set_status(grpc::health::v1::HealthCheckResponse::SERVING);
    reply = health.SerializeAsString();
  } else if (method == "CancelWorkerLease") {
    CancelLease(Unpack<wire::CancelWorkerLeaseRequest>(request).lease_id());
  } else if (method == "KillLocalActor") {
    const auto kill = Unpack<wire::KillLocalActorRequest>(request);
    StopWorkersIf([&](const std::string& id, const Worker& worker) {
      return id == kill.worker_id() &&
             kill.intended_actor_id() == ray::OrNil(ray::kActorId, worker.actor_id);
    });
  } else if (method == "ReleaseUnusedActorWorkers") {
    const auto known = Unpack<wire::ReleaseUnusedActorWorkersRequest>(request);
    StopWorkersIf([&](const std::string& id, const Worker& /*worker*/) {
      return std::ranges::count(known.worker_ids_in_use(), id) == 0;
    });
  } else if (method == "IsLocalWorkerDead") {
    wire::IsLocalWorkerDeadReply verdict;
    const std::string id = Unpack<wire::IsLocalWorkerDeadRequest>(request).worker_id();
    int worker = 0;
    verdict.set_is_dead(absl::SimpleAtoi(id.substr(0, id.find('.')), &worker) &&
                        !network_.IsListening(worker));
    reply = verdict.SerializeAsString();
  } else if (method == "PrepareBundleResources") {
    wire::PrepareBundleResourcesReply prepared;
    prepared.set_success(Prepare(Unpack<wire::PrepareBundleResourcesRequest>(request)));
    reply = prepared.SerializeAsString();
  } else if (method == "CommitBundleResources") {
    const auto commit = Unpack<wire::CommitBundleResourcesRequest>(request);
    for (const wire::Bundle& bundle : commit.bundle_specs()) {
      if (bundles_.contains(IdOf(bundle))) bundles_[IdOf(bundle)] = true;
    }
  } else if (method == "RemovePlacementGroupBundles") {
    const auto remove = Unpack<wire::RemovePlacementGroupBundlesRequest>(request);
    for (const wire::Bundle& bundle : remove.bundle_specs()) bundles_.erase(IdOf(bundle));
  } else if (method == "ReleaseUnusedBundles") {
    const auto known = Unpack<wire::ReleaseUnusedBundlesRequest>(request);
    std::erase_if(bundles_, [&](const auto& held) {
      return std::ranges::count(known.bundles_in_use(), held.first, IdOf) == 0;
    });
  }
  answer(reply);
}

void Raylet::Lease(const wire::RequestWorkerLeaseRequest& request, const Answer& answer) {
  const std::string& lease_id = request.lease_spec().lease_id();
  if (AnswerLease(lease_id, answer)) return;
  request.grant_or_reject() ? answer("") : void(queued_.emplace(lease_id, answer));
}

// A request that comes again gets the worker that it has been granted.
bool Raylet::AnswerLease(const std::string& lease_id, const Answer& answer) {
  auto granted =
      std::ranges::find(workers_, lease_id, [](const auto& one) { return one.second.lease_id; });
  if (granted == workers_.end() && free_cpus() > 0) {
    granted = workers_.emplace(++last_worker_, Worker{lease_id}).first;
    network_.Listen(last_worker_, [this, worker = last_worker_](const auto& /*method*/,
                                                                const std::string& request,
                                                                const Answer& constructed) {
      Push(worker, Unpack<wire::PushTaskRequest>(request));
      universe_.After(universe_.UpTo(absl::Milliseconds(200)), [constructed] { constructed(""); });
    });
  }
  wire::RequestWorkerLeaseReply reply;
  if (granted != workers_.end()) {
    *reply.mutable_worker_address() = ray::AddressOf(number_, granted->first);
  } else if (const std::optional<int> other = witness_.FindRoom()) {
    reply.mutable_retry_at_raylet_address()->set_node_id(ray::IdOf(ray::kNodeId, *other));
  } else {
    return false;
  }
  answer(reply.SerializeAsString());
  return true;
}

void Raylet::CancelLease(const std::string& lease_id) {
  wire::RequestWorkerLeaseReply cancelled;
  cancelled.set_canceled(true);
  cancelled.set_failure_type(wire::RequestWorkerLeaseReply::SCHEDULING_CANCELLED_INTENDED);
  while (const auto queued = queued_.extract(lease_id))
    queued.mapped()(cancelled.SerializeAsString());
}

void Raylet::Push(int worker, const wire::PushTaskRequest& request) {
  std::string& actor_id = workers_.at(worker).actor_id;
  if (!actor_id.empty()) return;
  const std::string& wanted = request.task_spec().actor_creation_task_spec().actor_id();
  witness_.OnActorStarted(wanted);
  actor_id = wanted;
}

void Raylet::StopWorkersIf(absl::FunctionRef<bool(const std::string&, const Worker&)> goes) {
  for (const auto& [number, worker] : std::map(workers_)) {
    if (!goes(ray::IdOf(ray::kWorkerId, number), worker)) continue;
    if (!worker.actor_id.empty()) witness_.OnActorStoppedByServer(worker.actor_id);
    EndWorker(number);
  }
}

bool Raylet::Prepare(const wire::PrepareBundleResourcesRequest& request) {
  const auto is_new = [this](const wire::Bundle& bundle) {
    return !bundles_.contains(IdOf(bundle));
  };
  if (std::ranges::count_if(request.bundle_specs(), is_new) > free_cpus()) return false;
  for (const wire::Bundle& bundle : request.bundle_specs()) bundles_.emplace(IdOf(bundle), false);
  return true;
}

void Raylet::Tick() {
  if (!is_alive_) return;
  std::erase_if(queued_,
                [this](const auto& queued) { return AnswerLease(queued.first, queued.second); });
  ReportResources();
  universe_.After(absl::Milliseconds(250), [this] { Tick(); });
}

void Raylet::ReportResources() {
  const std::string node_id = ray::IdOf(ray::kNodeId, number_);
  if (sync_stream_.expired()) {
    Host* host = server_.ChooseHost();
    if (host == nullptr || host->is_frozen()) return;
    sync_stream_ = host->CallRay(ray::Syncer::kPath, {{{"node_id", ray::Hex(node_id)}}});
    reported_.reset();
  }
  // A real view names each bundle, so it also changes when one takes another's place.
  const std::pair holdings(free_cpus(), bundles_);
  if (std::exchange(reported_, holdings) == holdings) return;
  wire::syncer::ResourceViewSyncMessage view;
  (*view.mutable_resources_total())["CPU"] = kCpus;
  (*view.mutable_resources_available())["CPU"] = free_cpus();
  wire::syncer::RaySyncMessageBatch batch;
  wire::syncer::RaySyncMessage& message = *batch.add_messages();
  message.set_node_id(node_id);
  message.set_version(++view_version_);
  message.set_sync_message(view.SerializeAsString());
  sync_stream_.lock()->Send(batch.SerializeAsString());
}

}  // namespace gcs::simulation
