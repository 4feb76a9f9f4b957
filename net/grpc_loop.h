#pragma once

#include <grpcpp/alarm.h>
#include <grpcpp/completion_queue.h>

#include <deque>
#include <memory>
#include <vector>

#include "base/async/event_loop.h"
#include "base/mutex.h"

namespace gcs {

// The real event loop. It sleeps in a gRPC completion queue, so completions, timers and posted work
// share one thread, and each kind gets a turn however much of the others is due.
//
// While it is busy it reads ahead of what it has handled. A backlog then waits in the loop, where
// what is urgent can pass it, and not in the sockets.
class GrpcLoop final : public EventLoop {
 public:
  using Done = absl::AnyInvocable<void(bool)>;

  explicit GrpcLoop(std::unique_ptr<grpc::CompletionQueue> queue) : queue_(std::move(queue)) {}
  ~GrpcLoop() override;

  void Post(Work work) override;
  // Posts them all with one wake-up, and empties the list.
  void PostAll(std::vector<Work>& works);
  // Posts it ahead of all that waits.
  void PostUrgent(Work work);
  // Posts it behind the completions that wait, so that other posted work does not wait for it.
  void PostInTurn(Work work);
  absl::Time Now() const override;
  absl::Duration Monotonic() const override { return MonotonicNow(); }

  // Returns after Stop, once every expected operation has completed.
  void Run();
  void Stop() { stopping_ = true; }

  grpc::CompletionQueue& queue() { return *queue_; }

  // The tag for one gRPC operation. `done` gets that operation's `ok`, on this loop even if the
  // operation is on another's queue.
  void* Expect(Done done);
  // Expect for gRPC's core API, whose tags no C++ wrapper takes in. What is urgent passes the
  // backlog, so it must be quick.
  void* ExpectFromCore(Done done, bool is_urgent = false);
  // For an urgent completion: leaves the rest of its work to where it would have been otherwise.
  void InTurn(Work work);

  // Runs `work` once the work at hand has got as far as it can without the network.
  void BeforePolling(Work work) { before_polling_.push_back(std::move(work)); }

 private:
  void Wake() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void RunBeforePolling();
  bool RunPosted();
  // Also moves the arrivals to the backlog.
  bool RunUrgent();
  // Handles completions for as long as there are some, up to the time.
  void ServeNetwork(absl::Duration until);
  void ReadAheadIfDue();
  // Takes one completion in. Returns false if there was none in time.
  bool Poll(absl::Duration timeout);
  void Sleep(absl::Duration timeout);

  std::unique_ptr<grpc::CompletionQueue> queue_;
  size_t expected_ = 0;
  bool stopping_ = false;
  std::vector<Work> before_polling_;
  // Posted work, which has run up to the index.
  std::vector<Work> taken_;
  size_t next_taken_ = 0;

  std::deque<Work> backlog_;
  bool is_reading_ahead_ = false;
  // The time of work since it last read ahead, up to when that was counted.
  absl::Duration unread_for_;
  absl::Duration counted_at_;

  Mutex mutex_;
  std::vector<Work> posted_ ABSL_GUARDED_BY(mutex_);
  std::vector<Work> urgent_ ABSL_GUARDED_BY(mutex_);
  std::vector<Work> arrivals_ ABSL_GUARDED_BY(mutex_);
  bool asleep_ ABSL_GUARDED_BY(mutex_) = false;
  bool alarm_set_ ABSL_GUARDED_BY(mutex_) = false;
  grpc::Alarm alarm_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gcs
