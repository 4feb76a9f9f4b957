#include "server/entities/actors/life.h"

#include "proto/enums.h"
#include "server/engine/cleanups.h"
#include "server/entities/actors/specs.h"
#include "server/entities/common/amounts.h"
#include "server/entities/common/checks.h"
#include "server/entities/jobs/jobs.h"
#include "server/schema/actors.h"
#include "server/schema/groups.h"
#include "server/schema/nodes.h"
#include "server/schema/workers.h"

namespace gcs::control {
namespace {

using Cause = v1::ActorDeathCause;

bool Destroys(Cause::Reason reason) {
  return reason == Cause::REASON_OWNER_DIED || reason == Cause::REASON_KILLED ||
         reason == Cause::REASON_OUT_OF_SCOPE || reason == Cause::REASON_REFERENCE_DELETED ||
         reason == Cause::REASON_ENVIRONMENT_FAILED || reason == Cause::REASON_UNSCHEDULABLE ||
         reason == Cause::REASON_GROUP_REMOVED;
}

std::string WithDetail(std::string text, absl::string_view detail) {
  if (!detail.empty()) absl::StrAppend(&text, ": ", detail);
  return text;
}

Cause GroupRemoved(const v1::Actor& actor) {
  return DeathCause(Cause::REASON_GROUP_REMOVED,
                    absl::StrCat("its placement group ", Quoted(actor.group_id()), " was removed"));
}

bool NeedsWorker(const v1::Actor& actor) {
  return actor.address().worker_id().empty() &&
         (actor.state() == v1::ACTOR_STATE_PENDING_CREATION ||
          actor.state() == v1::ACTOR_STATE_RESTARTING);
}

}  // namespace

Cause DeathCause(Cause::Reason reason, std::string message) {
  Cause cause;
  cause.set_reason(reason);
  cause.set_message(std::move(message));
  return cause;
}

bool HasRestartsLeft(const v1::Actor& actor) {
  if (actor.preempted() && actor.max_restarts() > 0) return true;
  return actor.max_restarts() < 0 || actor.num_restarts() - actor.num_preemption_restarts() <
                                         static_cast<uint64_t>(actor.max_restarts());
}

bool IsRestartableByLineage(const v1::Actor& actor) {
  return actor.state() == v1::ACTOR_STATE_DEAD && !actor.destroyed() &&
         actor.death_cause().reason() == Cause::REASON_OUT_OF_SCOPE && HasRestartsLeft(actor);
}

bool MayUse(const v1::Actor& actor, const v1::Bundle& bundle) {
  if (actor.has_bundle_index() && actor.bundle_index() != bundle.index()) return false;
  const Amounts room(bundle.resources());
  return std::ranges::all_of(Amounts(actor.required_resources()),
                             [&](const auto& need) { return room[need.first] >= need.second; });
}

void ComeAlive(v1::Actor& actor, int64_t now_ms) {
  actor.set_state(v1::ACTOR_STATE_ALIVE);
  actor.set_state_time_ms(now_ms);
  if (actor.start_time_ms() == 0) actor.set_start_time_ms(now_ms);
  actor.clear_preempted();
}

void Restart(const Context& context, v1::Actor& actor, Cause cause) {
  if (actor.state() == v1::ACTOR_STATE_DEAD) {
    actor.set_num_lineage_restarts(actor.num_lineage_restarts() + 1);
  } else {
    *actor.mutable_death_cause() = std::move(cause);
  }
  actor.set_num_restarts(actor.num_restarts() + 1);
  if (actor.preempted()) actor.set_num_preemption_restarts(actor.num_preemption_restarts() + 1);
  auto& earlier = *actor.mutable_earlier_addresses();
  if (!actor.address().node_id().empty()) *earlier.Add() = actor.address();
  const int kept = static_cast<int>(context.options.earlier_actor_addresses);
  earlier.DeleteSubrange(0, std::max(earlier.size() - kept, 0));
  actor.clear_address();
  actor.clear_grant();
  actor.clear_kill_requested();
  actor.set_state(v1::ACTOR_STATE_RESTARTING);
  actor.set_state_time_ms(context.now_ms);
}

void Die(v1::Actor& actor, Cause cause, int64_t now_ms) {
  const Cause::Reason reason = cause.reason();
  const bool was_dead = actor.state() == v1::ACTOR_STATE_DEAD;
  cause.set_never_started(was_dead ? actor.death_cause().never_started()
                                   : actor.state() < v1::ACTOR_STATE_ALIVE);
  if (!was_dead || actor.death_cause().reason() == Cause::REASON_OUT_OF_SCOPE) {
    *actor.mutable_death_cause() = std::move(cause);
  }
  if (!was_dead) {
    actor.set_end_time_ms(now_ms);
    actor.set_state_time_ms(now_ms);
  }
  actor.clear_kill_requested();
  actor.set_state(v1::ACTOR_STATE_DEAD);
  if (actor.detached() || (Destroys(reason) && !IsRestartableByLineage(actor))) {
    actor.set_destroyed(true);
  }
}

void Crash(const Context& context, v1::Actor& actor, Cause cause) {
  if (HasRestartsLeft(actor)) {
    Restart(context, actor, std::move(cause));
  } else {
    Die(actor, std::move(cause), context.now_ms);
  }
}

size_t StoreActor(Context& context, v1::Actor& actor) {
  if (NeedsWorker(actor) && !actor.group_id().empty() &&
      !IsLive(context.txn, kGroups, actor.group_id())) {
    Die(actor, GroupRemoved(actor), context.now_ms);
  }
  const bool was_registered = IsLive(context.txn.Find(kActors, actor.id()));
  const size_t size = context.txn.Put(kActors, actor.id(), actor);
  if (actor.destroyed()) EraseActorSpec(context, actor.id());
  if (was_registered == actor.destroyed()) RecountActorsOfJob(context, actor.job_id());
  const bool has_ended = actor.state() == v1::ACTOR_STATE_DEAD ||
                         (actor.state() == v1::ACTOR_STATE_RESTARTING && NeedsWorker(actor));
  if (has_ended && context.txn.First(state::Selector{&kGroups}.Where(kByActor, actor.id()))) {
    StartCleanup(context, Cleanup::kActor, actor.id());
  }
  return size;
}

void CrashActorOfDeadNode(Context& context, absl::string_view node_id, const state::Row& actor) {
  v1::Actor record = kActors.Decode(actor);
  if (record.state() == v1::ACTOR_STATE_DEAD) return;
  const v1::Node node = context.txn.Get(kNodes, node_id).value_or(v1::Node());
  const std::string what = absl::StrCat("node ", Quoted(node_id), " died");
  if (node.drain().reason() == v1::NodeDrain::REASON_PREEMPTION) record.set_preempted(true);
  Crash(context, record,
        DeathCause(Cause::REASON_NODE_DIED, WithDetail(what, node.death().message())));
  StoreActor(context, record);
}

void MarkActorOfPreemptedNode(Context& context, absl::string_view node_id,
                              const state::Row& actor) {
  v1::Actor record = kActors.Decode(actor);
  const std::optional<v1::Node> node = context.txn.Get(kNodes, node_id);
  const bool is_preempted = !node || node->has_drain();  // Unless the drain was taken back.
  if (record.state() != v1::ACTOR_STATE_ALIVE || record.preempted() == is_preempted) return;
  record.set_preempted(is_preempted);
  StoreActor(context, record);
}

void CrashActorOfDeadWorker(Context& context, absl::string_view worker_id,
                            const state::Row& actor) {
  v1::Actor record = kActors.Decode(actor);
  if (record.state() == v1::ACTOR_STATE_DEAD) return;
  const v1::Worker worker = context.txn.Get(kWorkers, worker_id).value_or(v1::Worker());
  const v1::WorkerExitType exit = worker.exit_type();
  const std::string what = absl::StrCat("worker ", Quoted(worker_id), " exited with ",
                                        ShortName(v1::WorkerExitType_descriptor(), exit));
  Cause cause = DeathCause(exit == v1::WORKER_EXIT_TYPE_OUT_OF_MEMORY ? Cause::REASON_OUT_OF_MEMORY
                                                                      : Cause::REASON_WORKER_DIED,
                           WithDetail(what, worker.exit_detail()));
  if (exit == v1::WORKER_EXIT_TYPE_USER_ERROR || exit == v1::WORKER_EXIT_TYPE_INTENDED_USER_EXIT) {
    Die(record, std::move(cause), context.now_ms);
  } else {
    Crash(context, record, std::move(cause));
  }
  StoreActor(context, record);
}

void DestroyActorOfRemovedGroup(Context& context, absl::string_view /*group_id*/,
                                const state::Row& actor) {
  v1::Actor record = kActors.Decode(actor);
  // The runtime's callers expect to hear of the end from the node.
  if (TraitsOf(record.runtime()).stops_workers_of_freed_bundles && !NeedsWorker(record)) return;
  Die(record, GroupRemoved(record), context.now_ms);
  StoreActor(context, record);
}

void DestroyActorOfDeadOwner(Context& context, absl::string_view owner_id,
                             const state::Row& actor) {
  v1::Actor record = kActors.Decode(actor);
  Die(record,
      DeathCause(Cause::REASON_OWNER_DIED, absl::StrCat("its owner ", Quoted(owner_id), " ended")),
      context.now_ms);
  StoreActor(context, record);
}

}  // namespace gcs::control
