#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "base/async/worker_thread.h"
#include "server/checkpoints/settings.h"
#include "server/engine/environment.h"
#include "server/entities/admin/admin.h"
#include "server/entities/admin/checkpoints.h"
#include "server/state/snapshot.h"
#include "storage/checkpoint/archive.h"

namespace gcs::checkpoints {

// Writes a leader's checkpoints, on a timer and on request. The loop only takes a snapshot, and a
// thread does the rest.
class Writer final : public control::Checkpoints {
 public:
  // It serves `admin` until it is destroyed, which calls off what is under way. After a restore it
  // writes one at once, since the newest may be a bad one, or of a state that was given up.
  static absl::StatusOr<std::unique_ptr<Writer>> Start(const control::Environment& env,
                                                       control::Admin& admin,
                                                       const Settings& settings, bool has_restored);
  ~Writer() override;

  void Create(Done done) override;
  v1::CheckpointStatus status() const override;

 private:
  Writer(const control::Environment& env, control::Admin& admin, const Settings& settings);

  void LookAround();
  void OnFound(const absl::StatusOr<std::optional<checkpoint::Manifest>>& newest);
  void Begin();
  // Unless one `is_needed`, the newest will do if nothing has changed since.
  absl::StatusOr<checkpoint::Manifest> Write(const checkpoint::Manifest& draft, bool is_needed);
  void OnWritten(const absl::StatusOr<checkpoint::Manifest>& written, absl::Time time);

  void Report(const absl::Status& problem);

  const control::Environment env_;
  control::Admin& admin_;
  const Settings settings_;
  std::optional<checkpoint::Archive> archive_;
  Timer due_;

  std::optional<state::Snapshot> snapshot_;  // Of the one that is under way.
  std::vector<Done> served_;                 // By that one.
  std::vector<Done> waiting_;                // For the next.
  bool is_overdue_ = false;
  bool is_needed_ = false;
  std::optional<checkpoint::Manifest> last_;
  absl::Time current_at_;  // When that was last known to have all of the state.
  absl::Status problem_;
  WeakCallbackGuard guard_;
  std::atomic<bool> is_cancelled_ = false;
  WorkerThread thread_;  // Last, so that it ends first.
};

// The state of a leader that has stopped. It outlives the core, so that a successor need not wait
// for the upload.
class FinalCheckpoint {
 public:
  explicit FinalCheckpoint(const control::Environment& env, const control::Admin& admin);

  // It blocks.
  absl::Status Write(const Settings& settings);

 private:
  state::Snapshot snapshot_;
  checkpoint::Manifest draft_;
  const absl::Time start_time_;
};

}  // namespace gcs::checkpoints
