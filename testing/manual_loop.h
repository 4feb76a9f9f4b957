#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "base/async/event_loop.h"
#include "base/mutex.h"

namespace gcs {

// A loop that runs when the test says so, and whose time passes only when the test says so.
class ManualLoop : public EventLoop {
 public:
  void Post(Work work) override {
    const Lock lock(mutex_);
    posted_.push_back(std::move(work));
  }
  absl::Time Now() const override { return absl::FromUnixSeconds(1'800'000'000) + Monotonic(); }
  absl::Duration Monotonic() const override { return absl::Nanoseconds(elapsed_ns_->load()); }
  // The same for any thread. It may outlive the loop.
  std::function<absl::Duration()> clock() const {
    return [elapsed_ns = elapsed_ns_] { return absl::Nanoseconds(elapsed_ns->load()); };
  }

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
    const absl::Duration end = Monotonic() + duration;
    for (RunUntilIdle(); Monotonic() < end; RunUntilIdle())
      Freeze(std::min(NextTimerDue(), end) - Monotonic());
  }

  // Lets time pass while nothing runs, as for a frozen process.
  void Freeze(absl::Duration duration) {
    *elapsed_ns_ += absl::ToInt64Nanoseconds(absl::Ceil(duration, absl::Nanoseconds(1)));
  }

 private:
  const std::shared_ptr<std::atomic<int64_t>> elapsed_ns_ =
      std::make_shared<std::atomic<int64_t>>();
  Mutex mutex_;
  std::vector<Work> posted_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gcs
