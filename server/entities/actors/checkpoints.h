#pragma once

#include "gcs/v1/actor.pb.h"
#include "server/engine/rule.h"

namespace gcs::control {

inline constexpr uint32_t kDefaultCheckpoints = 10;
inline constexpr uint32_t kMaxCheckpoints = 100;

void AddActorCheckpointRules(Rules& rules);

void EraseCheckpoints(Context& context, absl::string_view actor_id);

}  // namespace gcs::control
