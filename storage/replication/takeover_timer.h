#pragma once

#include "absl/time/time.h"
#include "storage/replication/shared_store.h"
#include "storage/replication/write_lineage.h"
#include "storage/timing.h"

namespace gcs::storage {

// Decides when a standby may take the store. It times the leader's silence on the standby's own
// clock, so no two clocks need to agree, and it never allows a takeover before the leader's lease
// has run out. It belongs to the replica's strand.
class TakeoverTimer {
 public:
  explicit TakeoverTimer(Timing timing) : timing_(timing) {}

  // Notes a head that has just been read. Returns whether it shows a sign of life.
  bool Observe(const Head& head, absl::Duration now);
  // The store could not be read.
  void Interrupt() { was_interrupted_ = true; }
  // For the last head that was observed.
  bool MayTake(const Head& head, const WriteLineage& own) const;

  // The highest that has been seen.
  uint64_t epoch_number() const { return epoch_number_; }

 private:
  const Timing timing_;
  bool has_looked_ = false;
  Epoch epoch_;
  uint64_t beat_ = 0;
  uint64_t epoch_number_ = 0;
  absl::Duration last_look_;
  absl::Duration last_gap_;
  absl::Duration silent_since_;
  bool was_interrupted_ = false;
  // Whether the silence began with an outage, from which the leader too needs time to recover.
  bool follows_outage_ = false;
};

}  // namespace gcs::storage
