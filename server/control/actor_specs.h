#pragma once

#include <string>

#include "server/control/context.h"
#include "server/control/schema.h"

// What an actor's runtime needs in order to start it, where that may be too large for its record.
// It is kept until the actor is destroyed.
namespace gcs::control {

// By actor id. The value is plain bytes, and empty if they are large.
inline constexpr state::TableSpec kActorSpecs{kActorSpecsTable, "actor_specs", kNotWatchable,
                                              HasNoTerms};

// `spec` must stay where it is until the rule has run for the last time.
void PutActorSpec(Context& context, absl::string_view actor_id, absl::string_view spec);
void EraseActorSpec(Context& context, absl::string_view actor_id);

// Empty if there is none.
std::string ReadActorSpec(const World& world, absl::string_view actor_id);

}  // namespace gcs::control
