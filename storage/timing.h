#pragma once

#include "absl/time/time.h"

namespace gcs::storage {

// For servers that share a store.
struct Timing {
  // How long a silent leader keeps the store. On a slow store it takes a longer lease.
  absl::Duration lease = absl::Milliseconds(600);
  // How long it keeps a store that may have lost writes, in which to come and repair it.
  absl::Duration grace = absl::Seconds(3);
  // Whether an empty store too is left for that long, to a leader from whom it may have been taken.
  bool doubts_empty_store = false;
};

}  // namespace gcs::storage
