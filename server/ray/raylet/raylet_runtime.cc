#include "server/ray/raylet/raylet_runtime.h"

#include "server/entities/actors/life.h"
#include "server/ray/convert/actors.h"
#include "server/ray/convert/death_causes.h"
#include "server/ray/convert/groups.h"
#include "server/ray/convert/leases.h"
#include "server/ray/convert/records.h"
#include "server/ray/raylet/countdown.h"
#include "server/schema/actors.h"
#include "server/schema/nodes.h"
#include "server/schema/workers.h"

namespace gcs::ray {
namespace {

constexpr absl::Duration kCancelAgainAfter = absl::Seconds(1);
// A raylet may refuse to free a bundle until the workers in it have ended.
constexpr Sending kUntilFreed{.refusals = 10};
// The answer may wait for the worker's end.
constexpr Sending kUntilStopped{.timeout = absl::Minutes(1)};

// For a call whose reply says nothing.
template <typename Reply>
auto Bare(const Reply& reply) {
  return [reply](const absl::Status& status) {
    status.ok() ? reply(v1::NodeCommandResult()) : reply(status);
  };
}

}  // namespace

void RayletRuntime::OnActor(const state::Change& actor) {
  if (actor.after.HasIndexKeyStartingWith(state::IndexPrefix(control::kByWorker))) return;
  constructions_.erase(std::string(actor.key()));
}

const wire::PushTaskReply* RayletRuntime::ConstructionOf(const std::string& actor_id) const {
  const auto found = constructions_.find(actor_id);
  return found == constructions_.end() ? nullptr : &found->second;
}

void RayletRuntime::Send(const std::string& node_id, v1::NodeCommand command, Done done) {
  const v1::Address raylet = AddressOfRaylet(node_id);
  const Reply reply = [done = std::make_shared<Done>(std::move(done))](auto result) {
    if (*done) (*done)(std::move(result));
  };
  switch (command.action_case()) {
    case v1::NodeCommand::kLeaseWorker:
      return Lease(raylet, command.lease_worker(), reply);
    case v1::NodeCommand::kCancelLease:
      return CancelLease(raylet, command.cancel_lease().lease_id(),
                         [reply] { reply(v1::NodeCommandResult()); });
    case v1::NodeCommand::kStartActor:
      return Start(command.start_actor().actor(), reply);
    case v1::NodeCommand::kStopWorker:
      return Stop(raylet, command.stop_worker(), reply);
    case v1::NodeCommand::kPrepareBundles:
      return Prepare(raylet, command.prepare_bundles(), reply);
    case v1::NodeCommand::kCommitBundles:
      return Commit(raylet, command.commit_bundles(), reply);
    case v1::NodeCommand::kReleaseBundles:
      return Release(raylet, command.release_bundles(), reply);
    case v1::NodeCommand::kReconcile:
      return Reconcile(raylet, command.reconcile(), reply);
    case v1::NodeCommand::ACTION_NOT_SET:
      break;
  }
}

void RayletRuntime::Lease(const v1::Address& raylet, const v1::LeaseWorker& lease,
                          const Reply& reply) {
  const wire::TaskSpec spec = SpecOf(shared_.durable, lease.actor());
  if (!spec.has_actor_creation_task_spec()) {
    return shared_.loop.Post([reply] { reply(NotFound("the actor is being destroyed")); });
  }
  open_leases_.insert(lease.lease_id());
  shared_.peers.Call<wire::RequestWorkerLeaseReply>(
      raylet, ToLeaseRequest(lease, spec), {.timeout = kNoTimeout},
      [this, reply,
       id = lease.lease_id()](const absl::StatusOr<wire::RequestWorkerLeaseReply>& answer) {
        open_leases_.erase(id);
        if (!answer.ok()) return reply(answer.status());
        v1::NodeCommandResult result;
        *result.mutable_lease() = FromRay(*answer);
        reply(std::move(result));
      });
}

// The cancellation may overtake its request, so it is repeated while that is open.
void RayletRuntime::CancelLease(const v1::Address& raylet, const std::string& lease_id,
                                const std::function<void()>& then) {
  wire::CancelWorkerLeaseRequest request;
  request.set_lease_id(lease_id);
  shared_.peers.Tell(raylet, request, kUntilFreed,
                     [this, raylet, lease_id, then](const auto& /*status*/) {
                       then();
                       later_.After(kCancelAgainAfter, [this, raylet, lease_id] {
                         if (open_leases_.contains(lease_id)) CancelLease(raylet, lease_id, [] {});
                       });
                     });
}

// A constructor that raises still makes the actor ALIVE: its worker then ends, and says why.
void RayletRuntime::Start(const v1::Actor& actor, const Reply& reply) {
  wire::PushTaskRequest request;
  *request.mutable_task_spec() = SpecOf(shared_.durable, actor);
  if (!request.task_spec().has_actor_creation_task_spec()) {
    return shared_.loop.Post([reply] { reply(NotFound("the actor is being destroyed")); });
  }
  request.mutable_task_spec()->set_lease_grant_timestamp_ms(absl::ToUnixMillis(shared_.loop.Now()));
  request.set_intended_worker_id(actor.address().worker_id());
  request.set_sequence_number(-1);
  request.set_client_processed_up_to(-1);
  *request.mutable_resource_mapping() =
      Unpack<wire::ActorTableData>(actor.grant()).resource_mapping();
  const auto on_answer =
      [this, reply, actor_id = actor.id(),
       worker_id = request.intended_worker_id()](absl::StatusOr<wire::PushTaskReply> answer) {
        if (!answer.ok()) return reply(answer.status());
        v1::NodeCommandResult result;
        result.set_display_name(answer->actor_repr_name());
        const bool is_current = HasIndexKey(shared_.durable.Find(control::kActors, actor_id),
                                            control::kByWorker, worker_id);
        if (is_current && (answer->is_application_error() || !answer->borrowed_refs().empty())) {
          answer->GetReflection()->MutableUnknownFields(&*answer)->Clear();
          constructions_[actor_id] = *std::move(answer);
        }
        reply(std::move(result));
      };
  shared_.peers.Call<wire::PushTaskReply>(actor.address(), request,
                                          {.timeout = kNoTimeout, .refusals = INT_MAX}, on_answer);
}

// The raylet reports the worker's end. Its answer to this is often an error even so.
void RayletRuntime::Stop(const v1::Address& raylet, const v1::StopWorker& stop,
                         const Reply& reply) {
  wire::KillLocalActorRequest request;
  request.set_intended_actor_id(OrNil(kActorId, stop.actor().id()));
  request.set_worker_id(stop.worker_id());
  request.set_force_kill(stop.force());
  if (stop.has_actor()) {
    v1::Actor actor = stop.actor();
    if (actor.kill_requested()) {
      *actor.mutable_death_cause() = control::DeathCause(v1::ActorDeathCause::REASON_KILLED, "");
    }
    *request.mutable_death_cause() = ToRayCause(shared_.durable.views(), actor);
  }
  if (shared_.settings.release.Has(RayTrait::kKillsThroughRaylet)) {
    shared_.peers.Tell(raylet, request, kUntilStopped, Bare(reply));
  } else {
    StopDirectly(raylet, request, reply);
  }
}

// The worker ends without an answer, so the call lasts until its raylet has reported that.
void RayletRuntime::StopDirectly(const v1::Address& raylet,
                                 const wire::KillLocalActorRequest& order, const Reply& reply) {
  const state::Row& row = shared_.durable.Find(control::kWorkers, order.worker_id());
  if (!row && control::IsLive(shared_.durable.Find(control::kNodes, raylet.node_id()))) {
    v1::NodeCommandResult again;
    again.set_error("the worker has not yet told its address");
    return shared_.loop.Post([reply, again] { reply(again); });
  }
  const v1::Worker worker = row ? control::kWorkers.Decode(row) : v1::Worker();
  v1::Address address = raylet;
  address.set_worker_id(order.worker_id());
  address.set_host(worker.host());
  address.set_port(worker.port());
  wire::KillActorRequest request;
  request.set_intended_actor_id(order.intended_actor_id());
  request.set_force_kill(order.force_kill());
  *request.mutable_death_cause() = order.death_cause();
  shared_.peers.Tell(address, request, kUntilStopped, Bare(reply));
}

void RayletRuntime::Prepare(const v1::Address& raylet, const v1::GroupBundles& bundles,
                            const Reply& reply) {
  wire::PrepareBundleResourcesRequest request;
  AddBundles(bundles, *request.mutable_bundle_specs());
  shared_.peers.Call<wire::PrepareBundleResourcesReply>(
      raylet, request, {.insist = false},
      [reply](const absl::StatusOr<wire::PrepareBundleResourcesReply>& answer) {
        if (!answer.ok()) return reply(answer.status());
        v1::NodeCommandResult result;
        if (!answer->success()) result.set_error("the raylet has no room");
        reply(std::move(result));
      });
}

void RayletRuntime::Commit(const v1::Address& raylet, const v1::GroupBundles& bundles,
                           const Reply& reply) {
  wire::CommitBundleResourcesRequest request;
  AddBundles(bundles, *request.mutable_bundle_specs());
  // A group does not wait for a node that may be gone. It is placed again, and released there.
  shared_.peers.Tell(raylet, request, {.insist = false}, Bare(reply));
}

void RayletRuntime::Release(const v1::Address& raylet, const v1::GroupBundles& bundles,
                            const Reply& reply) {
  wire::RemovePlacementGroupBundlesRequest all;
  all.set_placement_group_id(bundles.group_id());
  AddBundles(bundles, *all.mutable_bundle_specs());
  if (shared_.settings.release.Has(RayTrait::kReleasesBundlesTogether)) {
    shared_.peers.Tell(raylet, all, kUntilFreed, Bare(reply));
    return;
  }
  const Countdown answers([reply] { reply(v1::NodeCommandResult()); });
  for (const wire::Bundle& bundle : all.bundle_specs()) {
    wire::CancelResourceReserveRequest one;
    *one.mutable_bundle_spec() = bundle;
    shared_.peers.Tell(raylet, one, kUntilFreed, answers.Add());
  }
}

void RayletRuntime::Reconcile(const v1::Address& raylet, const v1::Reconcile& known,
                              const Reply& reply) {
  // This has the raylet and its workers subscribe again.
  shared_.peers.Tell(raylet, wire::NotifyGCSRestartRequest());
  const Countdown cancelled([this, raylet, known, reply] { ReleaseUnused(raylet, known, reply); });
  for (const std::string& id : known.abandoned_lease_ids())
    CancelLease(raylet, id, cancelled.Add());
}

void RayletRuntime::ReleaseUnused(const v1::Address& raylet, const v1::Reconcile& known,
                                  const Reply& reply) {
  const Countdown answers([reply] { reply(v1::NodeCommandResult()); });
  wire::ReleaseUnusedActorWorkersRequest workers;
  *workers.mutable_worker_ids_in_use() = known.worker_ids();
  shared_.peers.Tell(raylet, workers, kUntilFreed, answers.Add());
  wire::ReleaseUnusedBundlesRequest bundles;
  for (const v1::GroupBundles& group : known.groups())
    AddBundles(group, *bundles.mutable_bundles_in_use());
  shared_.peers.Tell(raylet, bundles, kUntilFreed, answers.Add());
}

}  // namespace gcs::ray
