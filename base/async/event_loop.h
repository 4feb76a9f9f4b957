#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <utility>

#include "absl/time/time.h"
#include "base/executor.h"

namespace gcs {

// Time since some fixed instant, on the clock that never jumps.
absl::Duration MonotonicNow();

// One thread's work and its clock. Only Post may be called from other threads, and it never runs
// the work before it returns. A test drives the same code with a loop whose time it sets.
class EventLoop : public Executor {
 public:
  // For timestamps only: it may jump.
  virtual absl::Time Now() const = 0;
  // For measuring intervals.
  virtual absl::Duration Monotonic() const = 0;

 protected:
  // Runs the timers that are due, but none that those start. Returns whether there were any.
  bool RunDueTimers();
  // Infinite if no timer is running.
  absl::Duration NextTimerDue() const;

 private:
  friend class Timer;
  using TimerKey = std::pair<absl::Duration, uint64_t>;

  std::map<TimerKey, class Timer*> timers_;
  uint64_t timers_started_ = 0;
};

// Calls a function on the loop after a delay. Destroying it stops it, also from that function.
class Timer {
 public:
  Timer(EventLoop& loop, Work on_fire)
      : loop_(loop), on_fire_(std::make_shared<Work>(std::move(on_fire))) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { Stop(); }

  // Fires once, after `delay` at the latest: a timer that is due sooner stays as it is.
  void FireWithin(absl::Duration delay);
  // Fires once the current work has returned, however often that calls this.
  void FireSoon();
  void Stop();

 private:
  friend class EventLoop;

  EventLoop& loop_;
  std::shared_ptr<Work> on_fire_;
  EventLoop::TimerKey key_;
  bool running_ = false;
  bool soon_ = false;
};

// A member that lets an object hand out callbacks which do nothing once it is gone, so that it need
// not track them. They must run on the thread that destroys it.
class WeakCallbackGuard {
 public:
  template <typename Function>
  auto Wrap(Function function) const {
    return [alive = std::weak_ptr(alive_), function = std::move(function)](auto&&... args) mutable {
      if (!alive.expired()) function(std::forward<decltype(args)>(args)...);
    };
  }

 private:
  std::shared_ptr<bool> alive_ = std::make_shared<bool>();
};

}  // namespace gcs
