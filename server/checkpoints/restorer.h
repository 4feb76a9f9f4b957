#pragma once

#include <atomic>
#include <optional>

#include "base/async/worker_thread.h"
#include "base/mutex.h"
#include "server/checkpoints/restoration.h"
#include "server/checkpoints/settings.h"

namespace gcs::checkpoints {

// Reads a checkpoint or a history on a thread of its own, and has the loop restore it.
class Restorer {
 public:
  using Done = absl::AnyInvocable<void(absl::Status)>;

  // `done` runs on the loop, unless this is destroyed before. With no checkpoint there, it is OK.
  Restorer(const control::Environment& env, control::Tables& tables, const Settings& settings,
           Done done);
  ~Restorer();

  // Once it is done: whether there was a checkpoint.
  bool has_restored() const { return restoration_.has_value(); }

 private:
  using Step = absl::AnyInvocable<absl::StatusOr<bool>()>;

  absl::Status Run(bool is_unfinished);
  // Runs the step on the loop until it yields true, and waits each time until its writes are
  // stored.
  absl::Status Repeat(Step step);

  const control::Environment env_;
  control::Tables& tables_;
  const Settings settings_;
  Done done_;
  std::optional<control::Restoration> restoration_;
  WeakCallbackGuard guard_;
  std::atomic<bool> is_cancelled_ = false;
  Mutex mutex_;
  std::optional<absl::StatusOr<bool>> outcome_ ABSL_GUARDED_BY(mutex_);
  WorkerThread thread_;  // Last, so that it ends first.
};

}  // namespace gcs::checkpoints
