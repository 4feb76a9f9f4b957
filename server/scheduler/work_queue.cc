#include "server/scheduler/work_queue.h"

namespace gcs::control {
namespace {

constexpr int kPausePerCost = 9;
constexpr absl::Duration kLongestPause = absl::Seconds(1);

}  // namespace

WorkQueue::WorkQueue(EventLoop& loop, absl::string_view name, Driver driver)
    : loop_(loop),
      driver_(std::move(driver)),
      pass_(loop, [this] { BeginPass(); }),
      task_(loop, name, [this](TimeSlice& slice) { return Run(slice); }) {}

void WorkQueue::Start() {
  has_started_ = true;
  task_.Wake();
}

void WorkQueue::Add(const Item& item) {
  parked_.erase(item);
  due_.insert(item);
  task_.Wake();
}

void WorkQueue::Remove(const Item& item) {
  parked_.erase(item);
  due_.erase(item);
}

void WorkQueue::Unpark() {
  if (parked_.empty() && !pass_end_) return driver_.begin_pass();
  if (std::exchange(wants_pass_, true) || pass_end_) return;
  pass_.FireWithin(next_pass_at_ - loop_.Monotonic());
}

void WorkQueue::BeginPass() {
  wants_pass_ = false;
  driver_.begin_pass();
  due_.swap(parked_);
  due_.merge(parked_);
  parked_.clear();
  if (due_.empty()) return;
  pass_end_ = *due_.rbegin();
  pass_cost_ = absl::ZeroDuration();
  task_.Wake();
}

void WorkQueue::EndPassIfDone() {
  if (!pass_end_ || (!due_.empty() && *due_.begin() <= *pass_end_)) return;
  pass_end_.reset();
  const absl::Duration pause = std::min(kPausePerCost * pass_cost_, kLongestPause);
  next_pass_at_ = loop_.Monotonic() + pause;
  if (wants_pass_) pass_.FireWithin(pause);
}

bool WorkQueue::Run(TimeSlice& slice) {
  if (!has_started_) return true;
  const absl::Duration start = loop_.Monotonic();
  while (!due_.empty() && slice.TakeStep()) driver_.take(due_.extract(due_.begin()).value().second);
  pass_cost_ += loop_.Monotonic() - start;
  EndPassIfDone();
  return due_.empty();
}

}  // namespace gcs::control
