#include "server/entities/actors/actors.h"

#include "proto/enums.h"
#include "server/entities/actors/checkpoints.h"
#include "server/entities/actors/life.h"
#include "server/entities/common/checks.h"
#include "server/entities/common/filters.h"
#include "server/entities/common/names.h"
#include "server/entities/common/paging.h"
#include "server/schema/actors.h"
#include "server/schema/groups.h"
#include "server/schema/jobs.h"
#include "server/schema/nodes.h"
#include "server/schema/workers.h"

namespace gcs::control {
namespace {

std::string Name(v1::ActorState state) { return ShortName(v1::ActorState_descriptor(), state); }

// Requires the node and worker that the address names to be alive, and fills in the worker's node.
absl::Status ResolveAddress(Context& context, v1::Address& address) {
  GCS_RETURN_IF_ERROR(CheckName("the host", address.host()));
  if (!address.worker_id().empty()) {
    GCS_RETURN_IF_ERROR(RequireLive(context.txn, kWorkers, "worker", address.worker_id()));
    const std::string node_id = context.txn.Get(kWorkers, address.worker_id())->node_id();
    if (!address.node_id().empty() && address.node_id() != node_id) {
      return Invalid("worker ", Quoted(address.worker_id()), " is on node ", Quoted(node_id),
                     ", not on ", Quoted(address.node_id()));
    }
    address.set_node_id(node_id);
  }
  if (address.node_id().empty()) return absl::OkStatus();
  return RequireLive(context.txn, kNodes, "node", address.node_id());
}

absl::Status CheckSpec(const v1::Actor& actor) {
  if (actor.max_checkpoints() > kMaxCheckpoints) {
    return Invalid("max_checkpoints is ", actor.max_checkpoints(), "; the limit is ",
                   kMaxCheckpoints);
  }
  if (actor.state() < v1::ACTOR_STATE_UNSPECIFIED || actor.state() > v1::ACTOR_STATE_ALIVE) {
    return Invalid("an actor cannot be registered as ", Name(actor.state()));
  }
  if (!actor.detached() && actor.job_id().empty() && actor.owner().node_id().empty() &&
      actor.owner().worker_id().empty()) {
    return Invalid("an actor that is not detached needs an owner or a job");
  }
  return absl::OkStatus();
}

// A change of state alone is never refused for the size of the record.
absl::Status Store(Context& context, v1::Actor& actor, bool has_new_payload) {
  if (actor.state() == v1::ACTOR_STATE_ALIVE && actor.address().node_id().empty()) {
    return Invalid("an ALIVE actor needs an address with a node or a worker");
  }
  actor.DiscardUnknownFields();
  const size_t size = StoreActor(context, actor);
  return has_new_payload ? CheckSize("the actor", size, kMaxRecordBytes) : absl::OkStatus();
}

// What Register and Create have in common.
absl::Status AdmitNative(Context& context, v1::Actor& actor, v1::ActorManager manager) {
  GCS_RETURN_IF_ERROR(RequireNew(context.txn, kActors, "actor", actor.id()));
  GCS_RETURN_IF_ERROR(CheckSpec(actor));
  if (!actor.job_id().empty()) {
    GCS_RETURN_IF_ERROR(RequireLive(context.txn, kJobs, "job", actor.job_id()));
  }
  if (actor.has_owner()) GCS_RETURN_IF_ERROR(ResolveAddress(context, *actor.mutable_owner()));
  actor.set_manager(manager);
  actor.set_runtime(v1::NODE_RUNTIME_NATIVE);
  return AdmitActor(context, actor);
}

absl::Status Register(Context& context, const v1::RegisterActorRequest& request,
                      v1::RegisterActorReply& reply) {
  v1::Actor actor = request.actor();
  GCS_RETURN_IF_ERROR(AdmitNative(context, actor, v1::ACTOR_MANAGER_CLIENT));
  if (!actor.group_id().empty()) return Invalid("only an actor of Create can be in a group");
  if (actor.has_address()) GCS_RETURN_IF_ERROR(ResolveAddress(context, *actor.mutable_address()));
  if (actor.state() == v1::ACTOR_STATE_UNSPECIFIED) {
    actor.set_state(v1::ACTOR_STATE_DEPENDENCIES_UNREADY);
  }
  if (actor.state() == v1::ACTOR_STATE_ALIVE) ComeAlive(actor, context.now_ms);
  reply.set_revision(context.txn.revision());
  return Store(context, actor, /*has_new_payload=*/true);
}

absl::Status CheckGroup(Context& context, const v1::Actor& actor) {
  if (actor.group_id().empty()) {
    return actor.has_bundle_index() ? Invalid("a bundle index needs a group") : absl::OkStatus();
  }
  GCS_RETURN_IF_ERROR(RequireLive(context.txn, kGroups, "group", actor.group_id()));
  const v1::PlacementGroup group = *context.txn.Get(kGroups, actor.group_id());
  if (group.runtime() != actor.runtime()) {
    return FailedPrecondition("group ", Quoted(group.id()), " belongs to Ray");
  }
  if (std::ranges::any_of(group.bundles(), [&](const auto& one) { return MayUse(actor, one); })) {
    return absl::OkStatus();
  }
  return Invalid("group ", Quoted(group.id()), " has no bundle ",
                 actor.has_bundle_index() ? absl::StrCat(actor.bundle_index(), " ") : "",
                 "with the resources that the actor requires");
}

absl::Status Create(Context& context, const v1::CreateActorRequest& request,
                    v1::CreateActorReply& reply) {
  v1::Actor actor = request.actor();
  GCS_RETURN_IF_ERROR(AdmitNative(context, actor, v1::ACTOR_MANAGER_SERVER));
  if (actor.state() != v1::ACTOR_STATE_UNSPECIFIED || actor.has_address()) {
    return Invalid("the server sets the state and address of an actor that it creates");
  }
  GCS_RETURN_IF_ERROR(CheckGroup(context, actor));
  actor.set_state(v1::ACTOR_STATE_PENDING_CREATION);
  reply.set_revision(context.txn.revision());
  return Store(context, actor, /*has_new_payload=*/true);
}

bool MayMove(const v1::Actor& actor, v1::ActorState to) {
  if (actor.destroyed()) return false;
  if (to == v1::ACTOR_STATE_DEAD || to == actor.state()) return true;
  switch (actor.state()) {
    case v1::ACTOR_STATE_DEPENDENCIES_UNREADY:
      return to == v1::ACTOR_STATE_PENDING_CREATION;
    case v1::ACTOR_STATE_PENDING_CREATION:
      return to == v1::ACTOR_STATE_ALIVE || to == v1::ACTOR_STATE_RESTARTING;
    case v1::ACTOR_STATE_ALIVE:
      return to == v1::ACTOR_STATE_RESTARTING;
    case v1::ACTOR_STATE_RESTARTING:
      return to == v1::ACTOR_STATE_ALIVE;
    default:
      return to == v1::ACTOR_STATE_RESTARTING && IsRestartableByLineage(actor);
  }
}

absl::Status Move(Context& context, v1::Actor& actor, v1::ActorState to,
                  const v1::ActorDeathCause& cause) {
  if (!MayMove(actor, to)) {
    return FailedPrecondition("actor ", Quoted(actor.id()), " cannot go from ", Name(actor.state()),
                              actor.destroyed() ? " and destroyed" : "", " to ", Name(to));
  }
  if (to == v1::ACTOR_STATE_DEAD) {
    Die(actor, cause, context.now_ms);
  } else if (to == v1::ACTOR_STATE_RESTARTING && actor.state() != to) {
    if (!HasRestartsLeft(actor)) {
      return FailedPrecondition("actor ", Quoted(actor.id()), " has used its ",
                                actor.max_restarts(), " restarts");
    }
    Restart(context, actor, cause);
  } else if (to == v1::ACTOR_STATE_ALIVE && actor.state() != to) {
    ComeAlive(actor, context.now_ms);
  } else {
    actor.set_state(to);
  }
  return absl::OkStatus();
}

absl::Status Update(Context& context, const v1::UpdateActorRequest& request,
                    v1::UpdateActorReply& reply) {
  const v1::ActorDeathCause& cause = request.death_cause();
  GCS_RETURN_IF_ERROR(CheckEnum("the state", request.state(), v1::ActorState_IsValid));
  GCS_RETURN_IF_ERROR(CheckEnum("the cause", cause.reason(), v1::ActorDeathCause::Reason_IsValid));
  GCS_RETURN_IF_ERROR(CheckSize("the cause", cause.message().size(), kMaxMessageBytes));
  v1::Actor actor;
  GCS_RETURN_IF_ERROR(
      Require(context.txn, kActors, "actor", request.actor_id(), actor, request.if_revision()));
  if (actor.manager() != v1::ACTOR_MANAGER_CLIENT) {
    return FailedPrecondition("actor ", Quoted(actor.id()), " is managed by the server");
  }
  if (request.state() != v1::ACTOR_STATE_UNSPECIFIED) {
    GCS_RETURN_IF_ERROR(Move(context, actor, request.state(), cause));
  } else if (actor.state() == v1::ACTOR_STATE_DEAD) {
    return FailedPrecondition("actor ", Quoted(actor.id()), " is dead");
  }
  if (request.has_address()) {
    *actor.mutable_address() = request.address();
    GCS_RETURN_IF_ERROR(ResolveAddress(context, *actor.mutable_address()));
  }
  if (request.has_payload()) actor.set_payload(request.payload());
  reply.set_revision(context.txn.revision());
  return Store(context, actor, request.has_payload());
}

absl::Status Kill(Context& context, const v1::KillActorRequest& request,
                  v1::KillActorReply& reply) {
  GCS_RETURN_IF_ERROR(CheckSize("the message", request.message().size(), kMaxMessageBytes));
  v1::Actor actor;
  GCS_RETURN_IF_ERROR(
      Require(context.txn, kActors, "actor", request.actor_id(), actor, request.if_revision()));
  KillActor(context, actor, request.allow_restart(), request.message());
  reply.set_revision(actor.revision());
  return absl::OkStatus();
}

absl::Status Get(Context& context, const v1::GetActorRequest& request, v1::GetActorReply& reply) {
  return Require(context.txn, kActors, "actor", request.actor_id(), *reply.mutable_actor());
}

absl::Status GetByName(Context& context, const v1::GetActorByNameRequest& request,
                       v1::GetActorByNameReply& reply) {
  GCS_ASSIGN_OR_RETURN(const state::Row row, RequireNamed(context, kActors, "actor",
                                                          request.namespace_(), request.name()));
  kActors.Decode(row, *reply.mutable_actor());
  return absl::OkStatus();
}

absl::Status List(Context& context, const v1::ListActorsRequest& request,
                  v1::ListActorsReply& reply) {
  GCS_ASSIGN_OR_RETURN(const state::Selector selector, Select(kActors, request.filter()));
  return ListRecords(context.txn, kActors, selector, request.page(), *reply.mutable_page(),
                     *reply.mutable_actors());
}

FeedOrError Watch(Context& context, const v1::WatchActorsRequest& request) {
  GCS_RETURN_IF_ERROR(CheckOptionalId("actor", request.actor_id()));
  GCS_ASSIGN_OR_RETURN(state::Selector selector, Select(kActors, request.filter()));
  return context.Watch(selector.Only(request.actor_id()), ResumeFrom(request));
}

}  // namespace

absl::Status AdmitActor(Context& context, v1::Actor& actor) {
  GCS_RETURN_IF_ERROR(CheckLabels(actor.label_selector()));
  GCS_RETURN_IF_ERROR(CheckOptionalId("node", actor.preferred_node_id()));
  GCS_RETURN_IF_ERROR(CheckQuantities(actor.required_resources()));
  if (actor.max_restarts() < -1) return Invalid("max_restarts is below -1, which means no limit");
  GCS_RETURN_IF_ERROR(BeginActor(context, actor));
  actor.DiscardUnknownFields();
  return CheckSize("the actor", actor.ByteSizeLong(), TraitsOf(actor.runtime()).max_record_bytes);
}

absl::Status BeginActor(Context& context, v1::Actor& actor) {
  GCS_RETURN_IF_ERROR(RequireFreeName(context, kActors, "actor", actor.namespace_(), actor.name()));
  if (actor.max_checkpoints() == 0) actor.set_max_checkpoints(kDefaultCheckpoints);
  actor.set_register_time_ms(context.now_ms);
  actor.clear_num_restarts();
  actor.clear_num_preemption_restarts();
  actor.clear_num_lineage_restarts();
  actor.clear_death_cause();
  actor.clear_destroyed();
  actor.clear_checkpoint_bytes();
  actor.clear_start_time_ms();
  actor.clear_end_time_ms();
  actor.clear_state_time_ms();
  actor.clear_preempted();
  actor.clear_earlier_addresses();
  actor.clear_pid();
  actor.clear_grant();
  actor.clear_display_name();
  actor.clear_kill_requested();
  return absl::OkStatus();
}

void KillActor(Context& context, v1::Actor& actor, bool allow_restart, std::string message) {
  const bool has_nothing_to_crash = actor.state() == v1::ACTOR_STATE_DEAD ||
                                    actor.state() == v1::ACTOR_STATE_DEPENDENCIES_UNREADY;
  if (actor.destroyed() || (allow_restart && has_nothing_to_crash)) return;
  v1::ActorDeathCause cause = DeathCause(v1::ActorDeathCause::REASON_KILLED, std::move(message));
  if (!allow_restart) {
    Die(actor, std::move(cause), context.now_ms);
  } else if (actor.manager() == v1::ACTOR_MANAGER_SERVER && actor.has_address()) {
    // The next incarnation has to wait until this one has ended.
    actor.set_kill_requested(true);
  } else {
    Crash(context, actor, std::move(cause));
  }
  StoreActor(context, actor);
}

void AddActorRules(Rules& rules) {
  rules.AddAll(Register, Create, Update, Kill, Get, GetByName, List, Watch);
}

}  // namespace gcs::control
