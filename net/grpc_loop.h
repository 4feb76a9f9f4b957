#pragma once

#include <grpcpp/alarm.h>
#include <grpcpp/completion_queue.h>

#include <memory>
#include <vector>

#include "base/async/event_loop.h"
#include "base/mutex.h"

namespace gcs {

// The real event loop. It sleeps in a gRPC completion queue, so network I/O, timers and posted
// work share one thread and a request never changes threads.
class GrpcLoop final : public EventLoop {
 public:
  explicit GrpcLoop(std::unique_ptr<grpc::CompletionQueue> queue) : queue_(std::move(queue)) {}
  ~GrpcLoop() override;

  void Post(Work work) override;
  absl::Time Now() const override;
  absl::Duration Monotonic() const override { return MonotonicNow(); }

  // Returns after Stop, once every expected operation has completed.
  void Run();
  void Stop() { stopping_ = true; }

  grpc::CompletionQueue& queue() { return *queue_; }

  // The tag for one gRPC operation. `done` gets that operation's `ok`.
  void* Expect(absl::AnyInvocable<void(bool)> done);
  // Expect for gRPC's core API, whose tags no C++ wrapper takes in.
  void* ExpectFromCore(absl::AnyInvocable<void(bool)> done);

  // Runs `work` once the work at hand has got as far as it can without the network.
  void BeforePolling(Work work) { before_polling_.push_back(std::move(work)); }

 private:
  void RunBeforePolling();
  bool RunPosted();
  // Returns false if nothing completed in time.
  bool HandleCompletion(absl::Duration timeout);
  void Sleep(absl::Duration timeout);

  std::unique_ptr<grpc::CompletionQueue> queue_;
  size_t expected_ = 0;
  bool stopping_ = false;
  std::vector<Work> before_polling_;

  Mutex mutex_;
  std::vector<Work> posted_ ABSL_GUARDED_BY(mutex_);
  bool asleep_ ABSL_GUARDED_BY(mutex_) = false;
  bool alarm_set_ ABSL_GUARDED_BY(mutex_) = false;
  grpc::Alarm alarm_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gcs
