#pragma once

#include "base/mutex.h"
#include "storage/replication/shared_store.h"

namespace gcs::storage {

// Gives a store that wants one a new snapshot, a page at a time, between the leader's writes.
class Compaction {
 public:
  enum class Progress { kWaiting, kStaged, kDone };

  explicit Compaction(Revision revision) : revision_(revision) {}

  // The records as of that revision. Any thread may call it, once.
  void Supply(Owner::Pages pages);

  // Stages a page, or at last rebases the store. After an error some pages may or may not be
  // staged, so another compaction needs another epoch.
  absl::StatusOr<Progress> Step(SharedStore& store, const Epoch& epoch);

  size_t staged_bytes() const { return staged_bytes_; }

 private:
  const Revision revision_;
  Mutex mutex_;
  Owner::Pages pages_ ABSL_GUARDED_BY(mutex_);
  size_t staged_pages_ = 0;
  size_t staged_bytes_ = 0;
};

}  // namespace gcs::storage
