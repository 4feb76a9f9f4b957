#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "base/async/event_loop.h"

namespace gcs::rpc {

// Says when to write changes to subscribers. A write costs far more than a change, so after a round
// that has reached many of them, changes collect for a moment. Otherwise there is no delay. It
// belongs to the loop.
class FanoutBatcher {
 public:
  explicit FanoutBatcher(EventLoop& loop) : loop_(loop), round_(loop, [this] { RunRound(); }) {}

  void Add(Work write) {
    if (due_.empty()) round_.FireWithin(next_round_ - loop_.Monotonic());
    due_.push_back(std::move(write));
  }

 private:
  static constexpr size_t kMany = 16;
  static constexpr absl::Duration kPausePerWrite = absl::Microseconds(200);
  static constexpr absl::Duration kMaxPause = absl::Milliseconds(20);

  void RunRound() {
    std::vector<Work> writes = std::exchange(due_, {});
    for (Work& write : writes) write();
    if (writes.size() < kMany) return;
    next_round_ = loop_.Monotonic() + std::min(writes.size() * kPausePerWrite, kMaxPause);
  }

  EventLoop& loop_;
  std::vector<Work> due_;
  absl::Duration next_round_;
  Timer round_;
};

}  // namespace gcs::rpc
