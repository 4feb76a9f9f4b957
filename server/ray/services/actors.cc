#include "server/ray/services/actors.h"

#include "server/entities/actors/actors.h"
#include "server/entities/actors/life.h"
#include "server/entities/actors/specs.h"
#include "server/ray/convert/actors.h"
#include "server/ray/convert/addresses.h"
#include "server/ray/convert/death_causes.h"
#include "server/ray/convert/records.h"
#include "server/schema/actors.h"
#include "server/schema/nodes.h"
#include "server/schema/workers.h"

namespace gcs::ray {
namespace {

using control::Context;
using control::kActors;
using Cause = v1::ActorDeathCause;

absl::Status Cancelled() {
  return RayError(Code::kSchedulingCancelled, "Actor creation cancelled.");
}

// Ray gives a driver that names no namespace a version 4 UUID for one.
bool IsAnonymous(absl::string_view name_space) {
  constexpr absl::string_view kShape = "xxxxxxxx-xxxx-4xxx-xxxx-xxxxxxxxxxxx";
  return std::ranges::equal(kShape, name_space, [](char wanted, char actual) {
    return wanted == 'x' ? absl::ascii_isxdigit(actual) : wanted == actual;
  });
}

bool HasDied(Context& context, const v1::Address& process) {
  const state::Row worker = context.txn.Find(control::kWorkers, process.worker_id());
  const state::Row node = context.txn.Find(control::kNodes, process.node_id());
  return (worker && !control::IsLive(worker)) || (node && !control::IsLive(node));
}

// Yields the record, unless the actor was known already.
absl::StatusOr<std::optional<v1::Actor>> Add(Context& context, const RayRelease& release,
                                             const wire::TaskSpec& spec,
                                             const std::string& encoded_spec) {
  GCS_ASSIGN_OR_RETURN(v1::Actor actor, FromRay(context.durable(), release, spec));
  GCS_ASSIGN_OR_RETURN(const state::Row known, FindOwn(context, kActors, actor.id()));
  if (known) return std::nullopt;
  const absl::Status begun = control::AdmitActor(context, actor);
  if (absl::IsAlreadyExists(begun)) {
    return AlreadyExists("Actor with name '", actor.name(), "' already exists in the namespace ",
                         actor.namespace_());
  }
  GCS_RETURN_IF_ERROR(begun);
  control::PutActorSpec(context, actor.id(), encoded_spec);
  control::StoreActor(context, actor);
  if (HasDied(context, actor.owner())) {
    control::DestroyActorOfDeadOwner(context, actor.owner().worker_id(),
                                     context.txn.Find(kActors, actor.id()));
  }
  return context.txn.Get(kActors, actor.id());
}

absl::Status BeginCreation(Context& context, const RayRelease& release, const wire::TaskSpec& spec,
                           const std::string& encoded_spec) {
  GCS_ASSIGN_OR_RETURN(const v1::Actor described, FromRay(context.durable(), release, spec));
  GCS_ASSIGN_OR_RETURN(auto actor, FindOfRay(context, kActors, kActorId, described.id()));
  if (!actor) return Invalid("Actor may be already destroyed.");
  if (actor->state() != v1::ACTOR_STATE_DEPENDENCIES_UNREADY) return absl::OkStatus();
  // Only this spec has the arguments resolved.
  control::PutActorSpec(context, actor->id(), encoded_spec);
  actor->set_preferred_node_id(described.preferred_node_id());
  actor->set_state(v1::ACTOR_STATE_PENDING_CREATION);
  control::StoreActor(context, *actor);
  return absl::OkStatus();
}

absl::Status Kill(Context& context, const wire::KillActorViaGcsRequest& request,
                  wire::KillActorViaGcsReply& /*reply*/) {
  GCS_ASSIGN_OR_RETURN(auto actor, FindOfRay(context, kActors, kActorId, request.actor_id()));
  if (!actor) return NotFound("Could not find actor with ID ", Hex(request.actor_id()), ".");
  control::KillActor(context, *actor, !request.no_restart(), "");
  return absl::OkStatus();
}

void GoOutOfScope(Context& context, v1::Actor& actor) {
  control::Die(actor, control::DeathCause(Cause::REASON_OUT_OF_SCOPE, ""), context.now_ms);
  control::StoreActor(context, actor);
}

absl::Status ReportOutOfScope(Context& context, const wire::ReportActorOutOfScopeRequest& request,
                              wire::ReportActorOutOfScopeReply& /*reply*/) {
  GCS_ASSIGN_OR_RETURN(auto actor, FindOfRay(context, kActors, kActorId, request.actor_id()));
  const bool is_news =
      actor && !actor->destroyed() &&
      request.num_restarts_due_to_lineage_reconstruction() >= actor->num_lineage_restarts();
  if (is_news) GoOutOfScope(context, *actor);
  return absl::OkStatus();
}

absl::Status RestartByLineage(Context& context,
                              const wire::RestartActorForLineageReconstructionRequest& request,
                              wire::RestartActorForLineageReconstructionReply& /*reply*/) {
  GCS_ASSIGN_OR_RETURN(auto actor, FindOfRay(context, kActors, kActorId, request.actor_id()));
  if (!actor || actor->destroyed()) return Invalid("Actor is permanently dead.");
  const uint64_t target = request.num_restarts_due_to_lineage_reconstruction();
  if (target <= actor->num_lineage_restarts()) return absl::OkStatus();
  if (target > actor->num_lineage_restarts() + 1) {
    return Invalid("the actor has had ", actor->num_lineage_restarts(),
                   " restarts by lineage, so the next is not number ", target);
  }
  // This call may have overtaken the report that comes before it.
  if (actor->state() != v1::ACTOR_STATE_DEAD) GoOutOfScope(context, *actor);
  if (!control::IsRestartableByLineage(*actor)) return Invalid("Actor is permanently dead.");
  control::Restart(context, *actor, {});
  control::StoreActor(context, *actor);
  return absl::OkStatus();
}

}  // namespace

ActorService::ActorService(const Shared& shared, ChangePublisher& changes,
                           const RayletRuntime& runtime)
    : shared_(shared), changes_(changes), runtime_(runtime) {
  shared.routes.Add(kWrite, this, &ActorService::Register);
  shared.routes.Add(kWrite, this, &ActorService::Create);
  shared.routes.AllowLarge<wire::RegisterActorRequest>();
  shared.routes.AllowLarge<wire::CreateActorRequest>();
  shared.routes.Add(kWrite, Kill);
  shared.routes.Add(kWrite, ReportOutOfScope);
  shared.routes.Add(kWrite, RestartByLineage);
}

void ActorService::Register(
    const CallPtr<wire::RegisterActorRequest, wire::RegisterActorReply>& call) {
  const auto added = std::make_shared<std::optional<v1::Actor>>();
  const auto rule = [call, added, &release = shared_.settings.release,
                     encoded = std::make_shared<std::string>(
                         call->request.task_spec().SerializeAsString())](Context& context) {
    GCS_ASSIGN_OR_RETURN(*added, Add(context, release, call->request.task_spec(), *encoded));
    return absl::OkStatus();
  };
  shared_.routes.Run(*call, kWrite, rule, [this, call, added](const absl::Status& status) {
    if (!status.ok() || !*added) return call->Finish(status);
    const v1::Actor& actor = **added;
    if (actor.detached() && !actor.name().empty() && IsAnonymous(actor.namespace_())) {
      changes_.Warn(
          actor.job_id(), Hex(actor.job_id()), "detached_actor_anonymous_namespace",
          absl::StrCat("It looks like you're creating a detached actor in an anonymous namespace. "
                       "Another driver will find it only with ray.init(namespace=\"",
                       actor.namespace_(), "\", ...)"));
    }
    call->Finish(actor.destroyed() ? Cancelled() : absl::OkStatus());
  });
}

void ActorService::Create(const CreateCall& call) {
  wire::TaskSpec& spec = *call->request.mutable_task_spec();
  spec.set_dependency_resolution_timestamp_ms(absl::ToUnixMillis(shared_.loop.Now()));
  const auto rule =
      [call, &release = shared_.settings.release,
       encoded = std::make_shared<std::string>(spec.SerializeAsString())](Context& context) {
        return BeginCreation(context, release, call->request.task_spec(), *encoded);
      };
  shared_.routes.Run(*call, kWrite, rule, [this, call](const absl::Status& status) {
    if (!status.ok()) return call->Finish(status);
    const std::string id = call->request.task_spec().actor_creation_task_spec().actor_id();
    const state::Row& row = shared_.durable.Find(kActors, id);
    if (!row) return call->Finish(Cancelled());
    call->request = {};
    creators_.Add(id, call);
    if (row.revision() <= shared_.durable.durable()) AnswerCreators(row);
  });
}

void ActorService::AnswerCreators(const state::Row& row) {
  if (!creators_.Has(row.key())) return;
  const v1::Actor actor = kActors.Decode(row);
  wire::CreateActorReply reply;
  absl::Status status;
  if (actor.state() == v1::ACTOR_STATE_DEAD) {
    *reply.mutable_death_cause() = ToRayCause(shared_.durable.views(), actor);
    status = Cancelled();
  } else if (actor.state() == v1::ACTOR_STATE_ALIVE) {
    *reply.mutable_actor_address() = ToRay(actor.address());
    if (const wire::PushTaskReply* outcome = runtime_.ConstructionOf(actor.id())) {
      *reply.mutable_borrowed_refs() = outcome->borrowed_refs();
      if (outcome->is_application_error()) {
        status = RayError(Code::kCreationTaskError, outcome->task_execution_error());
      }
    }
  } else {
    return;
  }
  for (const CreateCall& call : creators_.Take(actor.id())) {
    call->reply = reply;
    call->Finish(status);
  }
}

}  // namespace gcs::ray
