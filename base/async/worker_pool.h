#pragma once

#include <deque>
#include <thread>
#include <vector>

#include "base/executor.h"
#include "base/mutex.h"

namespace gcs {

// Runs work on whichever of its threads is free, so a short piece need not wait for a long one.
class WorkerPool final : public Executor {
 public:
  // Each thread first runs `set_up`.
  WorkerPool(size_t threads, void (*set_up)());
  // Waits for all posted work.
  ~WorkerPool() override;

  void Post(Work work) override;

 private:
  // Null only when closed.
  Work Take();

  Mutex mutex_;
  std::deque<Work> work_ ABSL_GUARDED_BY(mutex_);
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::thread> threads_;
};

}  // namespace gcs
