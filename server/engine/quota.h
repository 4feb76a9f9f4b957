#pragma once

#include "absl/status/status.h"
#include "server/engine/context.h"

namespace gcs::control {

// Whether the memory quota has room for what a rule has just done. `weight_before` is that of the
// durable database when the rule began.
//
// At the quota, what shrinks the data still passes. So do small changes to existing records, for
// another tenth, since it takes those to end things.
absl::Status CheckQuota(const Context& context, int64_t weight_before);

}  // namespace gcs::control
