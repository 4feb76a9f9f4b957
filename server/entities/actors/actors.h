#pragma once

#include "gcs/v1/actor.pb.h"
#include "server/engine/rule.h"

namespace gcs::control {

void AddActorRules(Rules& rules);

// Checks an actor whose id is new, from either front, and readies its record for StoreActor.
// ALREADY_EXISTS if its name is taken.
absl::Status AdmitActor(Context& context, v1::Actor& actor);
// AdmitActor with no check but that of the name, for a record that another server has accepted.
absl::Status BeginActor(Context& context, v1::Actor& actor);

// As v1::KillActorRequest says. It stores the record.
void KillActor(Context& context, v1::Actor& actor, bool allow_restart, std::string message);

}  // namespace gcs::control
