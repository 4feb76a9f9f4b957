#include "base/async/event_loop.h"

#include <chrono>

#include "base/async/sliced_task.h"

namespace gcs {

absl::Duration MonotonicNow() {
  return absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
}

bool EventLoop::RunDueTimers() {
  const TimerKey last(Monotonic(), timers_started_);
  bool ran = false;
  while (!timers_.empty() && timers_.begin()->first <= last) {
    if (ran && Monotonic() - last.first >= TimeSlice::kLength) break;
    Timer& timer = *timers_.begin()->second;
    timer.Stop();
    const std::shared_ptr<Work> on_fire = timer.on_fire_;
    (*on_fire)();
    ran = true;
  }
  return ran;
}

absl::Duration EventLoop::NextTimerDue() const {
  return timers_.empty() ? absl::InfiniteDuration() : timers_.begin()->first.first;
}

void Timer::FireWithin(absl::Duration delay) {
  const absl::Duration due = loop_.Monotonic() + std::max(delay, absl::ZeroDuration());
  if (running_ && key_.first <= due) return;
  Stop();
  key_ = {due, ++loop_.timers_started_};
  loop_.timers_.emplace(key_, this);
  running_ = true;
}

void Timer::FireSoon() {
  if (soon_) return;  // Spares the hot paths a look at the clock.
  FireWithin(absl::ZeroDuration());
  soon_ = true;
}

void Timer::Stop() {
  if (running_) loop_.timers_.erase(key_);
  running_ = soon_ = false;
}

}  // namespace gcs
