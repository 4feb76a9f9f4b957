#include "server/control/actor_life.h"

#include "proto/enums.h"
#include "server/control/checks.h"
#include "server/control/nodes.h"
#include "server/control/workers.h"

namespace gcs::control {
namespace {

using Cause = v1::ActorDeathCause;

bool Destroys(Cause::Reason reason) {
  return reason == Cause::REASON_OWNER_DIED || reason == Cause::REASON_KILLED ||
         reason == Cause::REASON_OUT_OF_SCOPE || reason == Cause::REASON_REFERENCE_DELETED ||
         reason == Cause::REASON_ENVIRONMENT_FAILED || reason == Cause::REASON_UNSCHEDULABLE;
}

std::string WithDetail(std::string text, absl::string_view detail) {
  if (!detail.empty()) absl::StrAppend(&text, ": ", detail);
  return text;
}

}  // namespace

void IndexActor(const v1::Actor& actor, state::Terms& terms) {
  terms.Add(kByJob, actor.job_id());
  terms.Add(kByNode, actor.address().node_id());
  terms.Add(kByState, StateTerm(actor.state()));
  if (actor.destroyed()) {
    terms.Add(kEnded, BigEndian(actor.revision()));
    return;
  }
  terms.Add(kByWorker, actor.address().worker_id());
  if (!actor.name().empty()) terms.Add(kByName, ActorNameTerm(actor.namespace_(), actor.name()));
  if (actor.detached()) return;
  terms.Add(kByOwnerWorker, actor.owner().worker_id());
  terms.Add(kByOwnerNode, actor.owner().node_id());
  if (actor.owner().node_id().empty()) terms.Add(kByOwnerJob, actor.job_id());
}

std::string ActorNameTerm(absl::string_view name_space, absl::string_view name) {
  return absl::StrCat(Delimited(name_space), name);
}

Cause DeathCause(Cause::Reason reason, std::string message) {
  Cause cause;
  cause.set_reason(reason);
  cause.set_message(std::move(message));
  return cause;
}

bool HasRestartsLeft(const v1::Actor& actor) {
  return actor.max_restarts() < 0 || actor.num_restarts() - actor.num_preemption_restarts() <
                                         static_cast<uint64_t>(actor.max_restarts());
}

bool IsRestartableByLineage(const v1::Actor& actor) {
  return actor.state() == v1::ACTOR_STATE_DEAD && !actor.destroyed() &&
         actor.death_cause().reason() == Cause::REASON_OUT_OF_SCOPE && HasRestartsLeft(actor);
}

void Restart(v1::Actor& actor, Cause cause, bool preempted) {
  if (actor.state() == v1::ACTOR_STATE_DEAD) {
    actor.set_num_lineage_restarts(actor.num_lineage_restarts() + 1);
  } else {
    *actor.mutable_death_cause() = std::move(cause);
  }
  actor.set_num_restarts(actor.num_restarts() + 1);
  if (preempted) actor.set_num_preemption_restarts(actor.num_preemption_restarts() + 1);
  actor.clear_address();
  actor.set_state(v1::ACTOR_STATE_RESTARTING);
}

void Die(v1::Actor& actor, Cause cause, int64_t now_ms) {
  const Cause::Reason reason = cause.reason();
  const bool was_dead = actor.state() == v1::ACTOR_STATE_DEAD;
  if (!was_dead || actor.death_cause().reason() == Cause::REASON_OUT_OF_SCOPE) {
    *actor.mutable_death_cause() = std::move(cause);
  }
  if (!was_dead) actor.set_end_time_ms(now_ms);
  actor.set_state(v1::ACTOR_STATE_DEAD);
  if (actor.detached() || (Destroys(reason) && !IsRestartableByLineage(actor))) {
    actor.set_destroyed(true);
  }
}

void Crash(v1::Actor& actor, Cause cause, int64_t now_ms, bool preempted) {
  if (HasRestartsLeft(actor) || (preempted && actor.max_restarts() > 0)) {
    Restart(actor, std::move(cause), preempted);
  } else {
    Die(actor, std::move(cause), now_ms);
  }
}

void CrashActorOfDeadNode(Context& context, absl::string_view node_id, const state::Row& actor) {
  v1::Actor record = kActors.Decode(actor);
  if (record.state() == v1::ACTOR_STATE_DEAD) return;
  const v1::Node node = context.txn.Get(kNodes, node_id).value_or(v1::Node());
  const std::string what = absl::StrCat("node ", Quoted(node_id), " died");
  Crash(record, DeathCause(Cause::REASON_NODE_DIED, WithDetail(what, node.death().message())),
        context.now_ms, node.drain().reason() == v1::NodeDrain::REASON_PREEMPTION);
  context.txn.Put(kActors, record.id(), record);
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
    Crash(record, std::move(cause), context.now_ms);
  }
  context.txn.Put(kActors, record.id(), record);
}

void DestroyActorOfDeadOwner(Context& context, absl::string_view owner_id,
                             const state::Row& actor) {
  v1::Actor record = kActors.Decode(actor);
  Die(record,
      DeathCause(Cause::REASON_OWNER_DIED, absl::StrCat("its owner ", Quoted(owner_id), " ended")),
      context.now_ms);
  context.txn.Put(kActors, record.id(), record);
}

}  // namespace gcs::control
