#include "storage/replication/compaction.h"

#include "base/status.h"

namespace gcs::storage {

void Compaction::Supply(Owner::Pages pages) {
  const Lock lock(mutex_);
  pages_ = std::move(pages);
}

absl::StatusOr<Compaction::Progress> Compaction::Step(SharedStore& store, const Epoch& epoch) {
  Batch page;
  {
    const Lock lock(mutex_);
    if (!pages_) return Progress::kWaiting;
    page = pages_();
  }
  const bool is_last = page.size() == 0;
  GCS_ASSIGN_OR_RETURN(const bool is_written, is_last
                                                  ? store.Rebase(epoch, staged_pages_, revision_)
                                                  : store.Stage(epoch, staged_pages_++, page));
  if (!is_written) return Unavailable("the store has changed during its compaction");
  staged_bytes_ += page.bytes();
  return is_last ? Progress::kDone : Progress::kStaged;
}

}  // namespace gcs::storage
