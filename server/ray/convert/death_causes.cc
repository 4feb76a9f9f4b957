#include "server/ray/convert/death_causes.h"

#include "server/entities/actors/life.h"
#include "server/entities/common/checks.h"
#include "server/ray/convert/nodes.h"
#include "server/ray/convert/workers.h"
#include "server/schema/nodes.h"
#include "server/schema/workers.h"

namespace gcs::ray {
namespace {

using Cause = v1::ActorDeathCause;
using Died = wire::ActorDiedErrorContext;

constexpr std::pair<Cause::Reason, Died::Reason> kReasons[] = {
    {Cause::REASON_WORKER_DIED, Died::WORKER_DIED},
    {Cause::REASON_OWNER_DIED, Died::OWNER_DIED},
    {Cause::REASON_NODE_DIED, Died::NODE_DIED},
    {Cause::REASON_KILLED, Died::RAY_KILL},
    {Cause::REASON_OUT_OF_SCOPE, Died::OUT_OF_SCOPE},
    {Cause::REASON_REFERENCE_DELETED, Died::REF_DELETED},
};

std::optional<wire::WorkerTableData> DeadWorker(const state::Views& views, const std::string& id) {
  const state::Row& row = views.Find(control::kWorkers, id);
  if (!row || control::IsLive(row)) return std::nullopt;
  return ToRay(control::kWorkers.Decode(row));
}

std::string ExitOf(const wire::WorkerTableData& worker) {
  return absl::StrCat("exit type: ", wire::WorkerExitType_Name(worker.exit_type()),
                      " Worker exit detail: ", worker.exit_detail());
}

std::string OwnerDied(const state::Views& views, const v1::Address& owner) {
  wire::WorkerTableData worker =
      DeadWorker(views, owner.worker_id()).value_or(wire::WorkerTableData());
  const bool node_lives = control::IsLive(views.Find(control::kNodes, owner.node_id()));
  worker.set_exit_detail(absl::StrCat(node_lives || worker.exit_type() != wire::SYSTEM_ERROR
                                          ? "Owner's worker process has crashed. "
                                          : "Owner's node has crashed. ",
                                      worker.exit_detail()));
  return absl::StrCat("its owner has died. Owner Id: ", Hex(owner.worker_id()),
                      " Owner Ip address: ", owner.host(), " Owner worker ", ExitOf(worker));
}

void ExplainNodeDeath(const state::Views& views, const v1::Actor& actor, Died& died) {
  std::string& text = *died.mutable_error_message();
  text = "The actor died because its node has died. Node Id: " + Hex(actor.address().node_id());
  const state::Row& row = views.Find(control::kNodes, actor.address().node_id());
  if (!row) return;
  const v1::NodeDeath death = control::kNodes.Decode(row).death();
  *died.mutable_node_death_info() = ToRay(death);
  const char* how = death.reason() == v1::NodeDeath::REASON_EXPECTED     ? "terminated expectedly"
                    : death.reason() == v1::NodeDeath::REASON_UNEXPECTED ? "terminated unexpectedly"
                    : death.reason() == v1::NodeDeath::REASON_PREEMPTED  ? "preempted"
                                                                         : "terminated";
  absl::StrAppend(&text, "\n\tthe actor's node was ", how, ": ", death.message());
}

void Explain(const state::Views& views, const v1::Actor& actor,
             const std::optional<wire::WorkerTableData>& worker, Died& died) {
  const std::string& note = actor.death_cause().message();
  std::string why = note;
  switch (actor.death_cause().reason()) {
    case Cause::REASON_NODE_DIED:
      return ExplainNodeDeath(views, actor, died);
    case Cause::REASON_WORKER_DIED:
      why = "its worker process has died. " + (worker ? "Worker " + ExitOf(*worker) : note);
      break;
    case Cause::REASON_OWNER_DIED:
      why = OwnerDied(views, actor.owner());
      break;
    case Cause::REASON_KILLED:
      why = "it was killed by `ray.kill`." + (note.empty() ? "" : " " + note);
      break;
    case Cause::REASON_OUT_OF_SCOPE:
      why = "all references to the actor were removed.";
      break;
    case Cause::REASON_REFERENCE_DELETED:
      why = "all references to the actor were removed including lineage ref count.";
      break;
    default:
      break;
  }
  died.set_error_message("The actor is dead because " + why);
}

void Identify(const v1::Actor& actor, Died& died) {
  for (const auto& [ours, theirs] : kReasons) {
    if (ours == actor.death_cause().reason()) died.set_reason(theirs);
  }
  died.set_actor_id(actor.id());
  died.set_name(actor.name());
  died.set_ray_namespace(actor.namespace_());
  died.set_class_name(actor.class_name());
  died.set_pid(actor.pid());
  died.set_node_ip_address(actor.address().host());
  died.set_owner_id(actor.owner().worker_id());
  died.set_owner_ip_address(actor.owner().host());
  died.set_never_started(actor.death_cause().never_started());
}

}  // namespace

wire::ActorDeathCause ToRayCause(const state::Views& views, const v1::Actor& actor) {
  const Cause::Reason reason = actor.death_cause().reason();
  const std::string& note = actor.death_cause().message();
  const auto worker = DeadWorker(views, actor.address().worker_id());
  wire::ActorDeathCause cause;
  if (reason == Cause::REASON_ENVIRONMENT_FAILED) {
    cause.mutable_runtime_env_failed_context()->set_error_message(
        "Could not create the actor because its associated runtime env failed to be created.\n" +
        note);
  } else if (reason == Cause::REASON_GROUP_REMOVED) {
    cause.mutable_actor_unschedulable_context()->set_error_message(
        "Could not create the actor because its associated placement group was removed.\n" + note);
  } else if (reason == Cause::REASON_UNSCHEDULABLE) {
    cause.mutable_actor_unschedulable_context()->set_error_message(note);
  } else if (reason == Cause::REASON_OUT_OF_MEMORY) {
    cause.mutable_oom_context()->set_error_message(worker ? worker->exit_detail() : note);
  } else if (reason == Cause::REASON_WORKER_DIED && worker &&
             worker->has_creation_task_exception()) {
    *cause.mutable_creation_task_failure_context() = worker->creation_task_exception();
  } else {
    Identify(actor, *cause.mutable_actor_died_error_context());
    Explain(views, actor, worker, *cause.mutable_actor_died_error_context());
  }
  return cause;
}

v1::ActorDeathCause FromRay(const wire::ActorDeathCause& cause) {
  if (cause.has_runtime_env_failed_context()) {
    return control::DeathCause(Cause::REASON_ENVIRONMENT_FAILED,
                               cause.runtime_env_failed_context().error_message());
  }
  if (cause.has_actor_unschedulable_context()) {
    return control::DeathCause(Cause::REASON_UNSCHEDULABLE,
                               cause.actor_unschedulable_context().error_message());
  }
  if (cause.has_oom_context()) {
    return control::DeathCause(Cause::REASON_OUT_OF_MEMORY, cause.oom_context().error_message());
  }
  const Died& died = cause.actor_died_error_context();
  Cause ours = control::DeathCause(Cause::REASON_WORKER_DIED, "");
  for (const auto& [reason, theirs] : kReasons) {
    if (theirs == died.reason()) ours.set_reason(reason);
  }
  ours.set_never_started(died.never_started());
  return ours;
}

}  // namespace gcs::ray
