#pragma once

#include "gcs/v1/actor.pb.h"
#include "gcs/v1/group.pb.h"
#include "server/engine/context.h"

// How actors restart and die, whoever manages them.
//
//   DEPENDENCIES_UNREADY -> PENDING_CREATION -> ALIVE <-> RESTARTING -> ...
//   any state -> DEAD, which keeps the name -> DEAD and destroyed, which frees it
//   DEAD, out of scope and with restarts left -> RESTARTING
namespace gcs::control {

v1::ActorDeathCause DeathCause(v1::ActorDeathCause::Reason reason, std::string message);

bool HasRestartsLeft(const v1::Actor& actor);
bool IsRestartableByLineage(const v1::Actor& actor);

// Whether the actor may run in this bundle of its group, and is not too large for it.
bool MayUse(const v1::Actor& actor, const v1::Bundle& bundle);

// These change the record and leave it to the caller to store it.
void ComeAlive(v1::Actor& actor, int64_t now_ms);
void Restart(const Context& context, v1::Actor& actor, v1::ActorDeathCause cause);
// The actor stays registered unless the cause or its being detached says otherwise. One that is
// DEAD already keeps its cause, unless that was OUT_OF_SCOPE.
void Die(v1::Actor& actor, v1::ActorDeathCause cause, int64_t now_ms);
// Restarts the actor if it may, and otherwise lets it die.
void Crash(const Context& context, v1::Actor& actor, v1::ActorDeathCause cause);

// Puts the record, with what follows for its job, its groups and its spec. Returns its size.
size_t StoreActor(Context& context, v1::Actor& actor);

// For each actor under the subject in kByNode, kByWorker, kByGroup and the three owner indexes.
void CrashActorOfDeadNode(Context& context, absl::string_view node_id, const state::Row& actor);
void MarkActorOfPreemptedNode(Context& context, absl::string_view node_id, const state::Row& actor);
void CrashActorOfDeadWorker(Context& context, absl::string_view worker_id, const state::Row& actor);
void DestroyActorOfRemovedGroup(Context& context, absl::string_view group_id,
                                const state::Row& actor);
void DestroyActorOfDeadOwner(Context& context, absl::string_view owner_id, const state::Row& actor);

}  // namespace gcs::control
