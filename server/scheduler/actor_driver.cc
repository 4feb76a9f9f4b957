#include "server/scheduler/actor_driver.h"

#include "proto/label_selector.h"
#include "server/entities/actors/life.h"
#include "server/entities/common/checks.h"
#include "server/scheduler/runtime.h"
#include "server/scheduler/shape.h"
#include "server/schema/actors.h"
#include "server/schema/groups.h"
#include "server/schema/nodes.h"
#include "server/schema/workers.h"

namespace gcs::control {
namespace {

constexpr size_t kLeaseIdBytes = 32;
// So many nodes are drawn for an actor before all are looked at.
constexpr int kDraws = 16;

bool IsOnItsWay(const v1::Actor& actor) {
  return actor.manager() == v1::ACTOR_MANAGER_SERVER &&
         (actor.state() == v1::ACTOR_STATE_PENDING_CREATION ||
          actor.state() == v1::ACTOR_STATE_RESTARTING);
}

// The actor, if this incarnation of it is still on its way.
std::optional<v1::Actor> Awaited(Context& context, absl::string_view actor_id,
                                 uint64_t num_restarts) {
  std::optional<v1::Actor> actor = context.txn.Get(kActors, actor_id);
  if (actor && IsOnItsWay(*actor) && actor->num_restarts() == num_restarts) return actor;
  return std::nullopt;
}

// Returns false if the worker, or its node, has died already.
bool AssignWorker(Context& context, v1::Actor& actor, const v1::LeaseResult::Grant& grant) {
  const v1::Address& address = grant.address();
  const state::Row known = context.txn.Find(kWorkers, address.worker_id());
  if (!IsLive(context.txn, kNodes, address.node_id()) || (known && !IsLive(known))) return false;
  if (!known) {
    v1::Worker worker;
    worker.set_id(address.worker_id());
    worker.set_node_id(address.node_id());
    worker.set_namespace_(context.NamespaceOfNode(address.node_id()));
    worker.set_job_id(actor.job_id());
    worker.set_host(address.host());
    worker.set_port(address.port());
    worker.set_pid(grant.pid());
    worker.set_runtime(actor.runtime());
    worker.set_state(v1::WORKER_STATE_ALIVE);
    worker.set_start_time_ms(context.now_ms);
    context.txn.Put(kWorkers, worker.id(), worker);
  }
  *actor.mutable_address() = address;
  actor.set_pid(grant.pid());
  actor.set_grant(grant.payload());
  StoreActor(context, actor);
  return true;
}

void Destroy(Context& context, v1::Actor& actor, v1::ActorDeathCause cause) {
  Die(actor, std::move(cause), context.now_ms);
  actor.set_destroyed(true);
  StoreActor(context, actor);
}

// Whether the node holds a committed bundle which the actor may use and is not too large for.
bool HasBundleFor(const v1::Actor& actor, const NodeBundles& bundles, const std::string& node_id) {
  const auto on_node = bundles.find(node_id);
  return on_node != bundles.end() &&
         std::ranges::any_of(on_node->second.bundles(), [&](const v1::Bundle& bundle) {
           return bundle.committed() && MayUse(actor, bundle);
         });
}

}  // namespace

ActorDriver::ActorDriver(const Environment& env, CommandSender& sender, Capacity& capacity,
                         Reconciler& reconciler, WorkerStopper& stopper)
    : env_(env),
      sender_(sender),
      capacity_(capacity),
      reconciler_(reconciler),
      stopper_(stopper),
      queue_(env.loop, "placing actors",
             {[this](const std::string& id) { Advance(id); }, [this] { BeginPass(); }}) {}

void ActorDriver::BeginPass() {
  homeless_.clear();
  bundles_.Clear();
}

void ActorDriver::OnActor(const state::Change& change) {
  const auto has_state = [&](v1::ActorState state) {
    return change.after.HasIndexKeyStartingWith(state::IndexKey(kByState, StateValue(state)));
  };
  std::string actor_id(change.key());
  if (!queue_.has_started() && change.before) queue_.Remove({change.before.revision(), actor_id});
  if (has_state(v1::ACTOR_STATE_PENDING_CREATION) || has_state(v1::ACTOR_STATE_RESTARTING) ||
      drives_.contains(actor_id)) {
    queue_.Add({change.revision, std::move(actor_id)});
  }
}

void ActorDriver::Advance(const std::string& actor_id) {
  const state::Row row = env_.durable.Find(kActors, actor_id);
  if (row && row.revision() > env_.durable.durable()) return;  // OnActor will bring it back.
  const v1::Actor actor = row ? kActors.Decode(row) : v1::Actor();
  const auto old = drives_.find(actor_id);
  if (old != drives_.end() &&
      (!IsOnItsWay(actor) || old->second.num_restarts != actor.num_restarts())) {
    Drop(actor_id);
  }
  if (!IsOnItsWay(actor)) return;

  Drive& drive = drives_.try_emplace(actor_id, actor.num_restarts(), Item(row.revision(), actor_id))
                     .first->second;
  if (drive.lease) return;
  drive.hold.reset();
  if (!actor.address().worker_id().empty()) {
    if (!std::exchange(drive.starting, true)) StartOnWorker(actor);
  } else if (const NodeCapacity* host = ChooseNode(actor)) {
    RequestLease(actor, drive, *host, /*redirected=*/false);
  } else {
    queue_.Park(drive.item);
  }
}

void ActorDriver::Drop(const std::string& actor_id) {
  const auto dropped = drives_.extract(actor_id);
  queue_.Remove(dropped.mapped().item);
  if (const std::optional<Lease>& lease = dropped.mapped().lease) CancelLease(*lease, nullptr);
}

void ActorDriver::CancelLease(const Lease& lease, Runtime::Done done) {
  v1::NodeCommand command;
  command.mutable_cancel_lease()->set_lease_id(lease.id);
  sender_.Send(lease.runtime, lease.node_id, std::move(command), std::move(done));
}

void ActorDriver::RetryLater(Drive& drive) {
  drive.hold.reset();

  drive.retry.emplace(env_.loop, [this, item = drive.item] { queue_.Add(item); });
  drive.retry->FireWithin(drive.backoff.Next());
}

bool ActorDriver::IsOpen(const NodeCapacity* host, v1::NodeRuntime runtime) const {
  return host != nullptr && host->node.runtime() == runtime &&
         sender_.Reaches(runtime, host->node.id()) && reconciler_.IsSettled(host->node.id());
}

const NodeCapacity* ActorDriver::ChooseNode(const v1::Actor& actor) {
  const Runtime* runtime = sender_.runtime(actor.runtime());
  if (runtime == nullptr) return nullptr;
  const Amounts needs(actor.required_resources());
  const LabelSelector selector(actor.label_selector());
  const bool in_group = !actor.group_id().empty() && !runtime->PlacesActors();
  const state::Row group = env_.durable.Find(kGroups, actor.group_id());
  if (in_group && !IsLive(group)) return nullptr;
  const NodeBundles* bundles = in_group ? &bundles_.Of(group) : nullptr;
  const auto will_do = [&](const NodeCapacity* host) {
    if (!IsOpen(host, actor.runtime())) return false;
    if (runtime->PlacesActors()) return true;
    if (!selector.Matches(host->node.labels())) return false;
    if (in_group) return HasBundleFor(actor, *bundles, host->node.id());
    return !host->node.has_drain() && std::ranges::all_of(needs, [&](const auto& need) {
      return host->Available(need.first) >= need.second;
    });
  };
  const NodeCapacity* preferred = capacity_.Find(actor.preferred_node_id());
  const bool has_been_turned_away =
      !runtime->PlacesActors() && drives_.at(actor.id()).backoff.has_begun();
  if (!has_been_turned_away && will_do(preferred)) return preferred;
  std::string shape = absl::StrCat(actor.runtime(), ",");
  if (in_group) {
    absl::StrAppend(&shape, group.revision(), ",", actor.has_bundle_index(), actor.bundle_index(),
                    ",", Delimited(actor.group_id()));
  }
  if (!runtime->PlacesActors()) shape += "/" + DemandKey(needs, actor.label_selector());
  return ChooseAny(actor.runtime(), shape, will_do);
}

const NodeCapacity* ActorDriver::ChooseAny(v1::NodeRuntime runtime, const std::string& shape,
                                           absl::FunctionRef<bool(const NodeCapacity*)> will_do) {
  if (homeless_.contains(shape)) return nullptr;
  for (int draw = 0; draw < kDraws; ++draw) {
    if (const NodeCapacity* host = capacity_.Pick(env_.random); will_do(host)) return host;
  }
  std::vector<const NodeCapacity*> hosts = capacity_.Nodes(runtime);
  std::erase_if(hosts, std::not_fn(will_do));
  if (!hosts.empty()) return hosts[env_.random.Below(hosts.size())];
  homeless_.insert(shape);
  return nullptr;
}

void ActorDriver::RequestLease(const v1::Actor& actor, Drive& drive, const NodeCapacity& host,
                               bool redirected) {
  const Lease& lease = drive.lease.emplace(env_.random.Bytes(kLeaseIdBytes), host.node.id(),
                                           actor.runtime(), redirected);
  if (!sender_.runtime(actor.runtime())->PlacesActors() && actor.group_id().empty()) {
    drive.hold.emplace(capacity_, lease.node_id, Amounts(actor.required_resources()));
  }
  // Stored first, so that the next server can cancel what this one leaves open.
  env_.runner.Apply([&](Context& context) {
    context.txn.PutBytes(kOpenLeases, OpenLeaseKey(lease.node_id, lease.id), "");
  });

  v1::NodeCommand command;
  command.mutable_lease_worker()->set_lease_id(lease.id);
  *command.mutable_lease_worker()->mutable_actor() = actor;
  command.mutable_lease_worker()->set_redirected(redirected);
  sender_.Send(lease.runtime, lease.node_id, std::move(command),
               guard_.Wrap([this, actor_id = actor.id(),
                            lease](const absl::StatusOr<v1::NodeCommandResult>& result) {
                 if (!result.ok()) return OnLeaseFailed(actor_id, lease);
                 v1::LeaseResult outcome = result->lease();
                 if (outcome.has_grant()) {
                   outcome.mutable_grant()->mutable_address()->set_node_id(lease.node_id);
                 }
                 OnLeased(actor_id, lease, outcome);
               }));
}

// The node may still have the request, or may have granted it. Asking anew at once could then tie
// up resources for two workers, which the actor might wait for itself.
void ActorDriver::OnLeaseFailed(const std::string& actor_id, const Lease& lease) {
  if (!IsLive(env_.durable.Find(kNodes, lease.node_id))) return OnLeased(actor_id, lease, {});
  reconciler_.RepeatLater(lease.node_id, {lease.id});
  CancelLease(lease, guard_.Wrap([this, actor_id, lease](const auto& /*result*/) {
    OnLeased(actor_id, lease, {});
  }));
}

void ActorDriver::OnLeased(const std::string& actor_id, const Lease& lease,
                           const v1::LeaseResult& result) {
  const auto found = drives_.find(actor_id);
  const bool is_current =
      found != drives_.end() && found->second.lease && found->second.lease->id == lease.id;
  if (is_current) found->second.lease.reset();

  std::optional<v1::Actor> actor;
  bool is_decided = false;
  env_.runner.Apply([&](Context& context) {
    context.txn.Erase(kOpenLeases, OpenLeaseKey(lease.node_id, lease.id));
    if (is_current) actor = Awaited(context, actor_id, found->second.num_restarts);
    if (actor && result.has_grant()) is_decided = AssignWorker(context, *actor, result.grant());
    if (actor && result.has_refusal()) {
      v1::ActorDeathCause cause = result.refusal();
      if (cause.reason() == v1::ActorDeathCause::REASON_UNSPECIFIED) {
        cause.set_reason(v1::ActorDeathCause::REASON_UNSCHEDULABLE);
      }
      Destroy(context, *actor, std::move(cause));
      is_decided = true;
    }
  });
  if (!actor && result.has_grant()) stopper_.StopUnused(lease.runtime, result.grant().address());
  if (!actor || is_decided) return;

  Drive& drive = found->second;
  const NodeCapacity* target = capacity_.Find(result.redirect_node_id());
  // One hop at a time, or nodes could send the server round in a circle at full speed.
  if (IsOpen(target, lease.runtime) && !lease.redirected) {
    RequestLease(*actor, drive, *target, /*redirected=*/true);
  } else {
    RetryLater(drive);
  }
}

void ActorDriver::StartOnWorker(const v1::Actor& actor) {
  v1::NodeCommand command;
  *command.mutable_start_actor()->mutable_actor() = actor;
  auto record = [this, actor_id = actor.id(), num_restarts = actor.num_restarts()](
                    const absl::StatusOr<v1::NodeCommandResult>& result) {
    if (!result.ok()) return;  // The worker or node has died, and that has its own consequences.
    env_.runner.Apply([&](Context& context) {
      std::optional<v1::Actor> started = Awaited(context, actor_id, num_restarts);
      if (!started) return;
      // The worker's end is a crash, which may lead to a restart, whatever the node says of it
      // here.
      const bool is_ending = !IsLive(context.txn, kWorkers, started->address().worker_id()) ||
                             started->kill_requested();
      if (is_ending && !result->error().empty()) return;
      if (result->error().empty()) {
        started->set_display_name(result->display_name());
        ComeAlive(*started, context.now_ms);
        StoreActor(context, *started);
      } else {
        Destroy(context, *started,
                DeathCause(v1::ActorDeathCause::REASON_CREATION_FAILED, result->error()));
      }
    });
  };
  sender_.Send(actor.runtime(), actor.address().node_id(), std::move(command),
               guard_.Wrap(std::move(record)));
}

}  // namespace gcs::control
