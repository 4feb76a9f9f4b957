#pragma once

#include <condition_variable>
#include <mutex>

#include "absl/base/thread_annotations.h"
#include "absl/time/time.h"

namespace gcs {

// A std::mutex that Clang can check. ThreadSanitizer cannot see into the system's absl::Mutex.
class ABSL_LOCKABLE Mutex {
 public:
  void lock() ABSL_EXCLUSIVE_LOCK_FUNCTION() { mutex_.lock(); }
  void unlock() ABSL_UNLOCK_FUNCTION() { mutex_.unlock(); }

  // Lets go of the mutex until Notify is called. May also return for no reason.
  void Wait() ABSL_EXCLUSIVE_LOCKS_REQUIRED(this) {
    std::unique_lock held(mutex_, std::adopt_lock);
    changed_.wait(held);  // NOLINT(bugprone-spuriously-wake-up-functions): the caller loops.
    held.release();
  }

  // Like Wait, but returns false once `timeout` has passed.
  bool WaitFor(absl::Duration timeout) ABSL_EXCLUSIVE_LOCKS_REQUIRED(this) {
    std::unique_lock held(mutex_, std::adopt_lock);
    // NOLINTNEXTLINE(bugprone-spuriously-wake-up-functions): the caller loops.
    const auto result = changed_.wait_for(held, absl::ToChronoNanoseconds(timeout));
    held.release();
    return result == std::cv_status::no_timeout;
  }

  void Notify() { changed_.notify_all(); }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
};

class ABSL_SCOPED_LOCKABLE Lock {
 public:
  explicit Lock(Mutex& mutex) ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex) : mutex_(mutex) { mutex_.lock(); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() ABSL_UNLOCK_FUNCTION() { mutex_.unlock(); }

 private:
  Mutex& mutex_;
};

}  // namespace gcs
