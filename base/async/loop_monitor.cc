#include "base/async/loop_monitor.h"

#include <utility>

#include "base/log.h"

namespace gcs {
namespace {

constexpr absl::Duration kWarnEvery = absl::Seconds(10);

thread_local LoopMonitor* monitor = nullptr;

}  // namespace

LoopMonitor::Task::Task(absl::string_view name) : name_(name) {
  if (monitor != nullptr) start_ = monitor->clock_();
}

LoopMonitor::Task::~Task() {
  if (monitor == nullptr) return;
  const absl::Duration taken = monitor->clock_() - std::max(start_, monitor->stretch_start_);
  if (taken <= monitor->longest_time_) return;
  monitor->longest_time_ = taken;
  monitor->longest_task_ = name_;
}

LoopMonitor::LoopMonitor(absl::Duration (*clock)()) : clock_(clock), stretch_start_(clock()) {
  monitor = this;
}

LoopMonitor::~LoopMonitor() { monitor = nullptr; }

void LoopMonitor::BeforePoll() {
  if (monitor == nullptr) return;
  const absl::Duration now = monitor->clock_();
  const absl::Duration stretch = now - monitor->stretch_start_;
  const absl::Duration longest = std::exchange(monitor->longest_time_, {});
  monitor->lag_.Add(absl::ToInt64Microseconds(stretch));
  if (stretch < kTooLong || now < monitor->next_warning_) return;
  monitor->next_warning_ = now + kWarnEvery;
  Log(Severity::kWarning, "no call was answered for ", absl::ToInt64Milliseconds(stretch), " ms",
      longest < stretch / 4 ? ""
                            : absl::StrCat(", of which ", absl::ToInt64Milliseconds(longest),
                                           " ms went to ", monitor->longest_task_));
}

void LoopMonitor::AfterPoll() {
  if (monitor != nullptr) monitor->stretch_start_ = monitor->clock_();
}

Histogram LoopMonitor::Lag() { return monitor == nullptr ? Histogram() : monitor->lag_; }

}  // namespace gcs
