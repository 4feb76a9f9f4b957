#pragma once

#include "gcs/v1/actor.pb.h"
#include "server/control/rule.h"
#include "server/control/schema.h"

namespace gcs::control {

inline constexpr uint32_t kDefaultCheckpoints = 10;
inline constexpr uint32_t kMaxCheckpoints = 100;

// By the actor's id and the checkpoint's. They stay for as long as the actor's record does.
inline constexpr state::Table<v1::ActorCheckpoint> kActorCheckpoints{
    kActorCheckpointsTable, "actor_checkpoints", kNotWatchable};

void AddActorCheckpointRules(Rules& rules);

void EraseCheckpoints(Context& context, absl::string_view actor_id);

}  // namespace gcs::control
