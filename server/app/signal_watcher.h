#pragma once

#include <thread>

#include "base/async/event.h"
#include "base/files.h"
#include "base/mutex.h"

namespace gcs {

// Takes the process's signals on a thread of its own. SIGINT and SIGTERM ask the server to stop.
// SIGHUP, SIGUSR1 and SIGUSR2, which terminals and log rotation send, are logged and ignored.
// Create it before any other thread that does not block them.
class SignalWatcher {
 public:
  SignalWatcher();
  ~SignalWatcher();

  // Until the handle is destroyed, `stop` is called when a stop is asked for, or at once if one has
  // been. It runs on any thread, and must not block.
  Handle OnStop(std::function<void()> stop);
  bool wants_stop() const;

 private:
  void Run();

  FileDescriptor signals_;
  FileDescriptor ending_;
  mutable Mutex mutex_;
  std::function<void()> stop_ ABSL_GUARDED_BY(mutex_);
  bool wants_stop_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace gcs
