#pragma once

#include <array>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "base/histogram.h"

namespace gcs::control {

// The calls of one method that have been answered.
struct CallTally {
  void Add(absl::StatusCode code, absl::Duration taken) {
    ++by_code[static_cast<size_t>(code) % by_code.size()];
    microseconds.Add(absl::ToInt64Microseconds(taken));
  }

  std::array<uint64_t, static_cast<size_t>(absl::StatusCode::kUnauthenticated) + 1> by_code{};
  Histogram microseconds;
};

}  // namespace gcs::control
