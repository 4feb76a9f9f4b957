#pragma once

#include "gcs/v1/group.pb.h"
#include "server/engine/rule.h"

namespace gcs::control {

void AddGroupRules(Rules& rules);

// Checks a group whose id is new, from either front, and stores it as PENDING. Its `runtime` must
// be set, and its `job_ended` and `creator_ended` may be. ALREADY_EXISTS if its name is taken.
absl::Status AdmitGroup(Context& context, v1::PlacementGroup& group);

}  // namespace gcs::control
