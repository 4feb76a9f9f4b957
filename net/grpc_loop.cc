#include "net/grpc_loop.h"

#include <grpc/support/time.h>

#include <atomic>

#include "absl/time/clock.h"
#include "base/async/loop_monitor.h"
#include "base/async/sliced_task.h"

namespace gcs {
namespace {

// The queue asks each tag that comes from the core what to hand on.
struct Completion final : grpc::internal::CompletionQueueTag {
  Completion(GrpcLoop& loop, GrpcLoop::Done done, bool is_urgent)
      : done(std::move(done)), is_urgent(is_urgent) {
    owner.store(&loop, std::memory_order_release);
  }

  bool FinalizeResult(void** tag, bool* /*ok*/) override {
    *tag = this;
    return true;
  }

  // Atomic for ThreadSanitizer, which does not see the queue's own locks.
  std::atomic<GrpcLoop*> owner;
  GrpcLoop::Done done;
  const bool is_urgent;
};

// A request leads to a commit, and that to a reply. So many such steps run without a poll between.
constexpr int kStepsPerTurn = 6;
// After timers and posted work, completions get up to so many times as long, or else a slice.
// Otherwise the answers to what sliced work sends would pile up.
constexpr int kNetworkWeight = 4;
// It reads ahead after each slice of work, for so long at most.
constexpr absl::Duration kLongestReading = absl::Milliseconds(8);
// gRPC looks at one socket for each poll, which may complete nothing though others would. While
// connections are being made, most polls are such.
constexpr int kEmptyPolls = 32;

gpr_timespec DeadlineAfter(absl::Duration timeout) {
  if (timeout == absl::InfiniteDuration()) return gpr_inf_future(GPR_CLOCK_MONOTONIC);
  if (timeout <= absl::ZeroDuration()) return gpr_inf_past(GPR_CLOCK_MONOTONIC);
  return gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                      gpr_time_from_nanos(absl::ToInt64Nanoseconds(timeout), GPR_TIMESPAN));
}

}  // namespace

GrpcLoop::~GrpcLoop() {
  queue_->Shutdown();
  void* tag = nullptr;
  bool ok = false;
  while (queue_->Next(&tag, &ok)) {
  }
}

absl::Time GrpcLoop::Now() const { return absl::Now(); }

void GrpcLoop::Post(Work work) {
  const Lock lock(mutex_);
  posted_.push_back(std::move(work));
  Wake();
}

void GrpcLoop::PostAll(std::vector<Work>& works) {
  const Lock lock(mutex_);
  for (Work& work : works) posted_.push_back(std::move(work));
  works.clear();
  Wake();
}

void GrpcLoop::PostUrgent(Work work) {
  const Lock lock(mutex_);
  urgent_.push_back(std::move(work));
  Wake();
}

void GrpcLoop::PostInTurn(Work work) {
  const Lock lock(mutex_);
  arrivals_.push_back(std::move(work));
  Wake();
}

void GrpcLoop::Wake() {
  if (!asleep_ || alarm_set_) return;
  alarm_set_ = true;
  alarm_.Set(queue_.get(), gpr_inf_past(GPR_CLOCK_MONOTONIC), this);
}

void* GrpcLoop::Expect(Done done) {
  ++expected_;
  return new Completion(*this, std::move(done), /*is_urgent=*/false);
}

void* GrpcLoop::ExpectFromCore(Done done, bool is_urgent) {
  ++expected_;
  return static_cast<grpc::internal::CompletionQueueTag*>(
      new Completion(*this, std::move(done), is_urgent));
}

void GrpcLoop::InTurn(Work work) {
  is_reading_ahead_ ? backlog_.push_back(std::move(work)) : work();
}

void GrpcLoop::RunBeforePolling() {
  // NOLINTNEXTLINE(modernize-loop-convert): the work may add more.
  for (size_t i = 0; i < before_polling_.size(); ++i) std::exchange(before_polling_[i], nullptr)();
  before_polling_.clear();
}

void GrpcLoop::Run() {
  counted_at_ = Monotonic();
  for (;;) {
    bool busy = true;
    const absl::Duration start = Monotonic();
    absl::Duration taken;
    for (int step = 0; busy && step < kStepsPerTurn && taken < TimeSlice::kLength; ++step) {
      const bool ran_posted = RunPosted();
      busy = RunDueTimers() || ran_posted;
      if (busy) taken = Monotonic() - start;
    }
    ReadAheadIfDue();
    RunBeforePolling();
    if (busy || !backlog_.empty()) {
      ServeNetwork(Monotonic() + std::clamp(kNetworkWeight * taken, TimeSlice::kLength,
                                            2 * kNetworkWeight * TimeSlice::kLength));
    } else if (stopping_ && expected_ == 0) {
      return;
    } else {
      Sleep(NextTimerDue() - Monotonic());
    }
  }
}

void GrpcLoop::ServeNetwork(absl::Duration until) {
  do {
    if (!backlog_.empty()) {
      Work work = std::move(backlog_.front());
      backlog_.pop_front();
      work();
    } else if (!Poll(absl::ZeroDuration())) {
      return;
    }
    ReadAheadIfDue();
  } while (counted_at_ < until);
}

void GrpcLoop::ReadAheadIfDue() {
  const absl::Duration now = Monotonic();
  unread_for_ += now - std::exchange(counted_at_, now);
  if (unread_for_ < TimeSlice::kLength) return;
  RunUrgent();
  is_reading_ahead_ = true;
  for (int empty = 0; empty < kEmptyPolls && counted_at_ < now + kLongestReading;
       counted_at_ = Monotonic()) {
    empty = Poll(absl::ZeroDuration()) ? 0 : empty + 1;
  }
  is_reading_ahead_ = false;
  unread_for_ = absl::ZeroDuration();
}

bool GrpcLoop::RunUrgent() {
  std::vector<Work> urgent;
  {
    const Lock lock(mutex_);
    urgent.swap(urgent_);
    std::ranges::move(arrivals_, std::back_inserter(backlog_));
    arrivals_.clear();
  }
  for (Work& work : urgent) work();
  return !urgent.empty();
}

bool GrpcLoop::RunPosted() {
  const bool ran_urgent = RunUrgent();
  if (next_taken_ == taken_.size()) {
    taken_.clear();
    next_taken_ = 0;
    const Lock lock(mutex_);
    taken_.swap(posted_);
  }
  if (taken_.empty()) return ran_urgent;
  for (TimeSlice slice(*this); next_taken_ < taken_.size() && slice.TakeStep();)
    std::exchange(taken_[next_taken_++], nullptr)();
  return true;
}

void GrpcLoop::Sleep(absl::Duration timeout) {
  {
    const Lock lock(mutex_);
    if (!posted_.empty() || !urgent_.empty() || !arrivals_.empty()) return;
    asleep_ = true;
  }
  Poll(timeout);
}

bool GrpcLoop::Poll(absl::Duration timeout) {
  void* tag = nullptr;
  bool ok = false;
  LoopMonitor::BeforePoll();
  const bool completed =
      queue_->AsyncNext(&tag, &ok, DeadlineAfter(timeout)) == grpc::CompletionQueue::GOT_EVENT;
  LoopMonitor::AfterPoll();
  if (timeout > absl::ZeroDuration()) counted_at_ = Monotonic();
  {
    const Lock lock(mutex_);
    asleep_ = false;
    if (completed && tag == this) alarm_set_ = false;
  }
  if (!completed || tag == this) return completed;
  std::unique_ptr<Completion> completion(static_cast<Completion*>(tag));
  GrpcLoop& owner = *completion->owner.load(std::memory_order_acquire);
  const bool is_urgent = completion->is_urgent;
  auto finish = [completion = std::move(completion), ok] {
    completion->done(ok);
    --completion->owner.load(std::memory_order_relaxed)->expected_;
  };
  if (&owner != this) {
    owner.PostInTurn(std::move(finish));
  } else {
    is_urgent ? finish() : InTurn(std::move(finish));
  }
  return true;
}

}  // namespace gcs
