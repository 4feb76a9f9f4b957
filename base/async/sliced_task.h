#pragma once

#include <deque>

#include "absl/strings/string_view.h"
#include "base/async/event_loop.h"

// How work of any size runs on the loop without holding up calls.
namespace gcs {

// As much of the loop as one piece of work may take before the network has its turn. It also counts
// steps, so that it ends under a test's clock, which stands still.
class TimeSlice {
 public:
  static constexpr absl::Duration kLength = absl::Milliseconds(1);
  static constexpr int kMostSteps = 256;

  explicit TimeSlice(const EventLoop& loop) : loop_(loop), end_(loop.Monotonic() + kLength) {}

  // Whether there is room for another step. There always is for the first.
  bool TakeStep() {
    ++steps_;
    return steps_ == 1 || (steps_ <= kMostSteps && loop_.Monotonic() < end_);
  }

 private:
  const EventLoop& loop_;
  const absl::Duration end_;
  int steps_ = 0;
};

// Works for a slice at most. Returns whether it has finished.
using SlicedWork = absl::AnyInvocable<bool(TimeSlice&)>;

// Runs its work, a slice in each turn of the loop, from a wake until that has finished.
class SlicedTask {
 public:
  // Over time it takes no more than `share` of the loop, and rests between slices to keep to that.
  // `name` is for the log, and must be a literal.
  SlicedTask(EventLoop& loop, absl::string_view name, SlicedWork work, double share = 1);

  // It begins after `delay`, or once it has rested, whichever is later.
  void Wake(absl::Duration delay = absl::ZeroDuration());

 private:
  void RunSlice();

  EventLoop& loop_;
  const absl::string_view name_;
  const double share_;
  SlicedWork work_;
  // From then on its past slices are within its share.
  absl::Duration rested_at_ = -absl::InfiniteDuration();
  Timer timer_;
};

// Runs pieces of sliced work one after the other. They may add more.
class SlicedQueue {
 public:
  SlicedQueue(EventLoop& loop, absl::string_view name)
      : task_(loop, name, [this](TimeSlice& slice) { return Run(slice); }) {}

  void Add(SlicedWork work);
  // For a caller that must not let the queue grow. It may not be one of the pieces.
  void RunSliceNow(const EventLoop& loop);
  size_t size() const { return queue_.size(); }

 private:
  bool Run(TimeSlice& slice);

  std::deque<SlicedWork> queue_;
  SlicedTask task_;
};

}  // namespace gcs
