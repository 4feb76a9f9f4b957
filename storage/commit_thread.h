#pragma once

#include <thread>
#include <vector>

#include "absl/types/span.h"
#include "base/executor.h"
#include "base/mutex.h"
#include "storage/backend.h"

namespace gcs::storage {

// Gives a backend whose writes block the asynchronous Commit that Backend promises.
class CommitThread {
 public:
  // Stores the batches in order. After UNAVAILABLE it is called again with the same ones; any other
  // error is for good. After `idle_period` without a commit it is called with none.
  using Write = absl::AnyInvocable<absl::Status(absl::Span<const Batch>)>;

  CommitThread(Executor& loop, Write write, absl::Duration idle_period);
  ~CommitThread();

  void Commit(Batch batch, Backend::Done done);
  Health health() const;

 private:
  struct Queue {
    std::vector<Batch> batches;
    std::vector<Backend::Done> dones;
  };

  void Run();
  // These two return false when the thread is to end.
  bool Take(Queue& taken);
  bool WriteUntilSettled(absl::Span<const Batch> batches);

  Executor& loop_;
  Write write_;
  const absl::Duration idle_period_;

  mutable Mutex mutex_;
  Queue queue_ ABSL_GUARDED_BY(mutex_);
  Health health_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace gcs::storage
