#include "base/async/sliced_task.h"

#include "base/async/loop_monitor.h"

namespace gcs {
namespace {

// So much of its past rest counts, so that a task which is seldom busy is never kept waiting.
constexpr absl::Duration kMostCredit = absl::Milliseconds(20);

}  // namespace

SlicedTask::SlicedTask(EventLoop& loop, absl::string_view name, SlicedWork work, double share)
    : loop_(loop), name_(name), share_(share), work_(std::move(work)), timer_(loop, [this] {
        RunSlice();
      }) {}

void SlicedTask::Wake(absl::Duration delay) {
  if (share_ < 1) delay = std::max(delay, rested_at_ - loop_.Monotonic());
  delay > absl::ZeroDuration() ? timer_.FireWithin(delay) : timer_.FireSoon();
}

void SlicedTask::RunSlice() {
  const absl::Duration start = loop_.Monotonic();
  // A wake from within its last slice has not counted that slice.
  if (share_ < 1 && start < rested_at_) return Wake();
  const LoopMonitor::Task task(name_);
  TimeSlice slice(loop_);
  const bool has_finished = work_(slice);
  rested_at_ = std::max(rested_at_, start - kMostCredit) + (loop_.Monotonic() - start) / share_;
  if (!has_finished) Wake();
}

void SlicedQueue::Add(SlicedWork work) {
  queue_.push_back(std::move(work));
  task_.Wake();
}

void SlicedQueue::RunSliceNow(const EventLoop& loop) {
  TimeSlice slice(loop);
  Run(slice);
}

bool SlicedQueue::Run(TimeSlice& slice) {
  while (!queue_.empty() && queue_.front()(slice)) queue_.pop_front();
  return queue_.empty();
}

}  // namespace gcs
