#pragma once

#include <vector>

#include "base/async/event_loop.h"
#include "base/mutex.h"

namespace gcs {

// A loop that runs when the test says so, and whose time passes only when the test says so.
class ManualLoop final : public EventLoop {
 public:
  void Post(Work work) override {
    const Lock lock(mutex_);
    posted_.push_back(std::move(work));
  }
  absl::Time Now() const override { return absl::FromUnixSeconds(1'800'000'000) + elapsed_; }
  absl::Duration Monotonic() const override { return elapsed_; }

  // Runs what is due, but not what that leads to. Returns whether there was anything.
  bool Step() {
    std::vector<Work> taken;
    {
      const Lock lock(mutex_);
      taken.swap(posted_);
    }
    for (Work& work : taken) work();
    return RunDueTimers() || !taken.empty();
  }

  void RunUntilIdle() {
    while (Step()) {
    }
  }

  // Lets time pass, with each timer running at its time.
  void Advance(absl::Duration duration) {
    const absl::Duration end = elapsed_ + duration;
    for (RunUntilIdle(); elapsed_ < end; RunUntilIdle()) elapsed_ = std::min(NextTimerDue(), end);
  }

  // Lets time pass while nothing runs, as for a frozen process.
  void Freeze(absl::Duration duration) { elapsed_ += duration; }

 private:
  absl::Duration elapsed_;
  Mutex mutex_;
  std::vector<Work> posted_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gcs
