#pragma once

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "server/state/table.h"

namespace gcs::control {

// What a write would do to the weight of the durable tables.
struct Growth {
  int64_t before;
  int64_t after;
  absl::Span<const state::Change> changes;
  // Lets it use the reserve, however it grows.
  bool is_urgent = false;
};

// Whether a quota has room for it. At the quota, what shrinks the data still passes. A
// further tenth is a reserve for small changes to existing records, since it takes those to end
// things.
bool HasRoom(uint64_t quota, const Growth& growth);
// RESOURCE_EXHAUSTED unless the server's own quota has.
absl::Status CheckQuota(uint64_t quota, const Growth& growth);

}  // namespace gcs::control
