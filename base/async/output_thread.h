#pragma once

#include <memory>

#include "base/executor.h"

namespace gcs {

// Runs writes that may block for ever, such as to a pipe that nobody reads, in order and on a
// thread of its own. Unlike a WorkerThread, it drops work when too much is waiting, and is never
// waited for without limit. Any thread may use it.
class OutputThread {
 public:
  static constexpr size_t kMaxWaiting = 4096;

  OutputThread();
  // Flushes. What is left then still runs, so the work must own all that it uses.
  ~OutputThread();

  // Returns false if it has dropped the work.
  bool Post(Work write);
  // Waits until all that was posted has run, but for no more than two seconds.
  void Flush();

 private:
  struct Queue;

  const std::shared_ptr<Queue> queue_;
};

}  // namespace gcs
