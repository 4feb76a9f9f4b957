#pragma once

#include <string>

#include "server/engine/context.h"

// What an actor's runtime needs in order to start it, where that may be too large for its record.
// It is kept until the actor is destroyed.
namespace gcs::control {

// `spec` must stay where it is until the rule has run for the last time.
void PutActorSpec(Context& context, absl::string_view actor_id, absl::string_view spec);
void EraseActorSpec(Context& context, absl::string_view actor_id);

// Empty if there is none.
std::string ReadActorSpec(const state::Database& durable, absl::string_view actor_id);

}  // namespace gcs::control
