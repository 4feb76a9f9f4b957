#pragma once

#include <list>
#include <optional>

#include "base/async/event_loop.h"

namespace gcs {

// Runs pieces of work after their delays, unless it is destroyed first.
class Later {
 public:
  explicit Later(EventLoop& loop) : loop_(loop) {}

  void After(absl::Duration delay, Work work) {
    const auto slot = timers_.emplace(timers_.end());
    slot->emplace(loop_, [this, slot, work = std::move(work)]() mutable {
      timers_.erase(slot);
      work();
    });
    (*slot)->FireWithin(delay);
  }

 private:
  EventLoop& loop_;
  std::list<std::optional<Timer>> timers_;
};

}  // namespace gcs
