#pragma once

#include "server/engine/environment.h"
#include "server/maintenance/cascades.h"

namespace gcs::control {

// Fills a store that holds no cluster with a checkpoint's records, in bounded steps on the loop.
// The caller lets storage keep up between them. Until the cluster is founded, a mark says that the
// restore is unfinished, so that half a checkpoint is never served.
class Restoration {
 public:
  static bool IsUnfinished(const state::Database& durable);

  // Unless the identity is kept, all that lived in the old cluster ends.
  Restoration(const Environment& env, Tables& tables, Revision checkpoint_revision,
              bool keeps_identity);

  // Call them in this order, and the first and last until they return true.
  bool ClearLeftovers();
  absl::Status Add(const storage::Batch& page);
  bool EndOldCluster();

 private:
  absl::Status Add(state::Transaction& txn, const state::Database::Stored& stored) const;
  // Returns false if nothing was left to do.
  bool EndSome(Context& context);

  const Environment env_;
  const Revision checkpoint_revision_;
  const bool keeps_identity_;
  Cascades cascades_;
};

}  // namespace gcs::control
