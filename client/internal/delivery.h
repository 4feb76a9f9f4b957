#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "accessors/callbacks.h"
#include "base/executor.h"
#include "base/mutex.h"

namespace gcs::client {

// Takes a call's status and, if that is OK, its encoded reply.
using Completion = absl::AnyInvocable<void(const absl::Status&, const std::string& reply)>;

// `done` may be null.
inline Completion StatusOnly(StatusCallback done) {
  return [done = std::move(done)](const absl::Status& status, const std::string& /*reply*/) {
    if (done) done(status);
  };
}

// Runs the application's callbacks on its executor, in order and one at a time, however many
// threads that has. A whole batch costs one change of thread.
class Delivery : public std::enable_shared_from_this<Delivery> {
 public:
  struct Item {
    Completion completion;
    absl::Status status{};
    std::string reply{};
  };

  explicit Delivery(std::shared_ptr<Executor> executor) : executor_(std::move(executor)) {}

  // Any thread may call these. The first empties `items`.
  void Push(std::vector<Item>& items);
  void Push(Item item);
  void WaitUntilIdle();

 private:
  void Schedule();
  // Returns whether more is waiting.
  bool RunBatch();

  const std::shared_ptr<Executor> executor_;
  Mutex mutex_;
  std::vector<Item> queue_ ABSL_GUARDED_BY(mutex_);
  bool draining_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<Item> running_;  // Belongs to whoever is draining.
};

// Lets a callback through until it is closed. Only one may be inside at a time.
class Gate {
 public:
  // Returns false, without calling it, if the gate is closed.
  template <typename Function>
  bool Pass(Function&& function) {
    if (!Enter()) return false;
    Gate* const outer = std::exchange(Current(), this);
    function();
    Current() = outer;
    Leave();
    return true;
  }

  // No callback starts after this returns. It waits for one that is inside, unless both that one
  // and the caller are callbacks that are closing a gate, which might be each other's.
  void Close();
  bool is_open();

 private:
  // The gate that this thread is inside.
  static Gate*& Current();
  bool Enter();
  void Leave();

  Mutex mutex_;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
  bool occupied_ ABSL_GUARDED_BY(mutex_) = false;
  bool occupant_closes_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace gcs::client
