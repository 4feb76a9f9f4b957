#pragma once

#include "gcs/v1/actor.pb.h"
#include "server/control/context.h"
#include "server/control/schema.h"

// How actors restart and die, whoever manages them.
//
//   DEPENDENCIES_UNREADY -> PENDING_CREATION -> ALIVE <-> RESTARTING -> ...
//   any state -> DEAD, which keeps the name -> DEAD and destroyed, which frees it
//   DEAD, out of scope and with restarts left -> RESTARTING
namespace gcs::control {

void IndexActor(const v1::Actor& actor, state::Terms& terms);
inline constexpr state::Table<v1::Actor, IndexActor> kActors{kActorsTable, "actors", kWatchable};

// The value under kByName.
std::string ActorNameTerm(absl::string_view name_space, absl::string_view name);

v1::ActorDeathCause DeathCause(v1::ActorDeathCause::Reason reason, std::string message);

bool HasRestartsLeft(const v1::Actor& actor);
bool IsRestartableByLineage(const v1::Actor& actor);

// These change the record and leave it to the caller to store it.

void Restart(v1::Actor& actor, v1::ActorDeathCause cause, bool preempted = false);
// The actor stays registered unless the cause or its being detached says otherwise. One that is
// DEAD already keeps its cause, unless that was OUT_OF_SCOPE.
void Die(v1::Actor& actor, v1::ActorDeathCause cause, int64_t now_ms);
// Restarts the actor if it may, and otherwise lets it die.
void Crash(v1::Actor& actor, v1::ActorDeathCause cause, int64_t now_ms, bool preempted = false);

// For each actor under the subject in kByNode, in kByWorker, and in the three owner indexes.
void CrashActorOfDeadNode(Context& context, absl::string_view node_id, const state::Row& actor);
void CrashActorOfDeadWorker(Context& context, absl::string_view worker_id, const state::Row& actor);
void DestroyActorOfDeadOwner(Context& context, absl::string_view owner_id, const state::Row& actor);

}  // namespace gcs::control
