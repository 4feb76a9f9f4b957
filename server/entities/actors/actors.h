#pragma once

#include "gcs/v1/actor.pb.h"
#include "server/engine/rule.h"

namespace gcs::control {

void AddActorRules(Rules& rules);

// Readies the record of a new actor for StoreActor. ALREADY_EXISTS if its name is taken.
absl::Status BeginActor(Context& context, v1::Actor& actor);

// As v1::KillActorRequest says. It stores the record.
void KillActor(Context& context, v1::Actor& actor, bool allow_restart, std::string message);

}  // namespace gcs::control
