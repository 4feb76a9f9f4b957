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
  // Stores the batches in order. An error is for good.
  using Write = absl::AnyInvocable<absl::Status(absl::Span<const Batch>)>;

  CommitThread(Executor& loop, Write write);
  ~CommitThread();

  void Commit(Batch batch, Backend::Done done);
  Health health() const;

 private:
  struct Queue {
    std::vector<Batch> batches;
    std::vector<Backend::Done> dones;
  };

  void Run();
  // Returns false when the thread is to end.
  bool Take(Queue& taken);

  Executor& loop_;
  Write write_;

  mutable Mutex mutex_;
  Queue queue_ ABSL_GUARDED_BY(mutex_);
  Health health_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace gcs::storage
