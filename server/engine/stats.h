#pragma once

#include <array>
#include <list>
#include <map>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "base/histogram.h"
#include "server/state/feed.h"
#include "server/state/table.h"

namespace gcs::control {

// The calls of one method that have been answered.
struct CallTally {
  void Add(absl::StatusCode code, absl::Duration taken) {
    ++by_code[static_cast<size_t>(code) % by_code.size()];
    microseconds.Add(absl::ToInt64Microseconds(taken));
  }

  std::array<uint64_t, static_cast<size_t>(absl::StatusCode::kUnauthenticated) + 1> by_code{};
  Histogram microseconds;
  // With those that are still open. It is counted only for Ray's methods.
  uint64_t arrived = 0;
};

// What the server counts for its status and its metrics. No decision rests on it.
struct Stats {
  struct Subscriber {
    absl::string_view client;
    const state::Feed* feed;
  };

  absl::Time start_time;
  std::list<Subscriber> subscribers{};
  std::map<std::string, CallTally> calls{};  // By the method's full name.
  std::array<uint64_t, state::kMaxTables> rows_evicted{};
  // By the caller's identity and the reason.
  std::map<std::pair<std::string, std::string>, uint64_t> refusals{};
};

}  // namespace gcs::control
