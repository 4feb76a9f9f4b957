#pragma once

#include <cstdint>

#include "server/state/row.h"

namespace gcs::state {

// What a row counts for against a quota. Zero for none.
inline int64_t Weight(const Row& row) {
  constexpr size_t kRowOverhead = 64;
  return row ? static_cast<int64_t>(kRowOverhead + row.bytes()) : 0;
}

}  // namespace gcs::state
