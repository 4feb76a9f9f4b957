#include "net/grpc_loop.h"

#include <grpc/support/time.h>

#include "absl/time/clock.h"

namespace gcs {
namespace {

// The queue asks each tag that comes from the core what to hand on.
struct Completion final : grpc::internal::CompletionQueueTag {
  explicit Completion(absl::AnyInvocable<void(bool)> done) : done(std::move(done)) {}

  bool FinalizeResult(void** tag, bool* /*ok*/) override {
    *tag = this;
    return true;
  }

  absl::AnyInvocable<void(bool)> done;
};

// A request leads to a commit, and that to a reply. So many such steps run without a poll between.
constexpr int kStepsPerTurn = 6;
// So many completions are handled before work that keeps itself going gets its next turn.
constexpr int kCompletionsPerTurn = 64;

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
  if (!asleep_ || alarm_set_) return;
  alarm_set_ = true;
  alarm_.Set(queue_.get(), gpr_inf_past(GPR_CLOCK_MONOTONIC), this);
}

void* GrpcLoop::Expect(absl::AnyInvocable<void(bool)> done) {
  ++expected_;
  return new Completion(std::move(done));
}

void* GrpcLoop::ExpectFromCore(absl::AnyInvocable<void(bool)> done) {
  return static_cast<grpc::internal::CompletionQueueTag*>(
      static_cast<Completion*>(Expect(std::move(done))));
}

void GrpcLoop::RunBeforePolling() {
  // NOLINTNEXTLINE(modernize-loop-convert): the work may add more.
  for (size_t i = 0; i < before_polling_.size(); ++i) std::exchange(before_polling_[i], nullptr)();
  before_polling_.clear();
}

void GrpcLoop::Run() {
  for (;;) {
    bool busy = true;
    for (int step = 0; busy && step < kStepsPerTurn; ++step) {
      const bool ran_posted = RunPosted();
      busy = RunDueTimers() || ran_posted;
    }
    RunBeforePolling();
    if (busy) {
      for (int i = 0; i < kCompletionsPerTurn && HandleCompletion(absl::ZeroDuration()); ++i) {
      }
    } else if (stopping_ && expected_ == 0) {
      return;
    } else {
      Sleep(NextTimerDue() - Monotonic());
    }
  }
}

bool GrpcLoop::RunPosted() {
  std::vector<Work> taken;
  {
    const Lock lock(mutex_);
    taken.swap(posted_);
  }
  for (Work& work : taken) work();
  return !taken.empty();
}

void GrpcLoop::Sleep(absl::Duration timeout) {
  {
    const Lock lock(mutex_);
    if (!posted_.empty()) return;
    asleep_ = true;
  }
  HandleCompletion(timeout);
}

bool GrpcLoop::HandleCompletion(absl::Duration timeout) {
  void* tag = nullptr;
  bool ok = false;
  const bool completed =
      queue_->AsyncNext(&tag, &ok, DeadlineAfter(timeout)) == grpc::CompletionQueue::GOT_EVENT;
  {
    const Lock lock(mutex_);
    asleep_ = false;
    if (completed && tag == this) alarm_set_ = false;
  }
  if (completed && tag != this) {
    std::unique_ptr<Completion>(static_cast<Completion*>(tag))->done(ok);
    --expected_;
  }
  return completed;
}

}  // namespace gcs
