#include "tests/simulation/universe.h"

#include <algorithm>
#include <utility>

namespace gcs::simulation {

void Universe::Run(absl::Duration duration) {
  for (const absl::Duration end = now_ + duration;;) {
    bool busy = false;
    for (Loop* loop : loops_) busy |= loop->Step();
    for (; !events_.empty() && events_.begin()->first <= now_; busy = true) {
      events_.extract(events_.begin()).mapped()();
    }
    if (busy) continue;
    if (now_ == end) return;
    now_ = events_.empty() ? end : std::min(end, events_.begin()->first);
    for (const Loop* loop : loops_) now_ = std::min(now_, loop->NextDue());
  }
}

Loop::Loop(Universe& universe)
    : universe_(universe),
      wall_start_(absl::FromUnixSeconds(1'800'000'000) + universe.UpTo(absl::Milliseconds(200))),
      monotonic_start_(universe.UpTo(absl::Hours(100))) {
  universe.loops_.push_back(this);
}

bool Loop::Step() {
  if (frozen) return false;
  std::vector<Work> taken = std::exchange(posted_, {});
  for (Work& work : taken) work();
  return RunDueTimers() || !taken.empty();
}

absl::Duration Loop::NextDue() const {
  return frozen ? absl::InfiniteDuration() : NextTimerDue() - monotonic_start_;
}

}  // namespace gcs::simulation
