#pragma once

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "tests/faults/history.h"

namespace gcs::simulation {

struct Report {
  // The first guarantee that was broken.
  absl::Status verdict;
  // The faults and what the servers have logged, each line with its time.
  std::string log;
  History history;
};

// Two or three servers on one store, with clients and a Ray cluster at work, through some seconds
// of faults.
//
// One seed in four is ruthless, and may lose acknowledged writes. There it only checks that the
// cluster comes to rest, and that no subscriber has been left with a false copy.
Report Simulate(uint64_t seed);

}  // namespace gcs::simulation
