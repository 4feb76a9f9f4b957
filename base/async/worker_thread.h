#pragma once

#include <memory>
#include <thread>

#include "base/executor.h"

namespace gcs {

// Runs work in order on a thread of its own.
class WorkerThread final : public Executor {
 public:
  WorkerThread();
  // Waits for all posted work, unless that work is what destroys it. The rest then still runs.
  ~WorkerThread() override;

  void Post(Work work) override;

 private:
  struct Queue;

  std::shared_ptr<Queue> queue_;
  std::thread thread_;
};

// Waits for `thread` to end, or lets it go if it is the calling thread.
void JoinUnlessSelf(std::thread& thread);

}  // namespace gcs
