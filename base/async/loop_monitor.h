#pragma once

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "base/histogram.h"

namespace gcs {

// Measures how long the loop goes without looking at the network, which is what any call may have
// to wait, and logs the task that made a stretch too long. It watches the thread that makes it, and
// on any other thread the static functions do nothing.
class LoopMonitor {
 public:
  static constexpr absl::Duration kTooLong = absl::Milliseconds(100);

  // Names what the loop does while it exists. The name must outlast the monitor.
  class Task {
   public:
    explicit Task(absl::string_view name);
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;
    ~Task();

   private:
    const absl::string_view name_;
    absl::Duration start_;
  };

  explicit LoopMonitor(absl::Duration (*clock)());
  LoopMonitor(const LoopMonitor&) = delete;
  LoopMonitor& operator=(const LoopMonitor&) = delete;
  ~LoopMonitor();

  // The loop calls these around each look at the network.
  static void BeforePoll();
  static void AfterPoll();

  // Of the stretches, in microseconds.
  static Histogram Lag();

 private:
  absl::Duration (*const clock_)();
  Histogram lag_;
  absl::Duration stretch_start_;
  absl::string_view longest_task_;
  absl::Duration longest_time_;
  absl::Duration next_warning_ = -absl::InfiniteDuration();
};

}  // namespace gcs
