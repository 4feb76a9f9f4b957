#pragma once

#include <memory>

#include "base/async/event_loop.h"
#include "base/histogram.h"
#include "server/state/database.h"
#include "storage/backend.h"

namespace gcs::state {

// Group commit: it carries a database's pending changes to the backend, and marks them durable when
// they arrive. While one round of batches is on its way, the next collects. A transaction is never
// split over batches. It belongs to the loop.
class Committer {
 public:
  Committer(EventLoop& loop, Database& database, std::unique_ptr<storage::Backend> backend);

  // Fills the empty database from the backend. Call it once, first.
  absl::Status Recover();

  // For a standby: applies a batch that the leader has stored. While that is filling a new store,
  // rows may have older revisions than their batch.
  absl::Status Follow(const storage::Batch& batch, bool is_filling);

  // Whether so much is pending that new writes should wait.
  bool backlogged() const;
  // Whether the round that is on its way has taken much longer than rounds do.
  bool is_overdue() const { return waiting_for() >= std::max(kSlowRound, 2 * usual_round_); }
  // How long the round that is on its way has taken so far. Zero if there is none.
  absl::Duration waiting_for() const;

  // Of the rounds so far: how long each took to be stored, and how many rows it had.
  const Histogram& round_microseconds() const { return round_microseconds_; }
  const Histogram& round_rows() const { return round_rows_; }

  const storage::Backend& backend() const { return *backend_; }
  storage::Backend& backend() { return *backend_; }

 private:
  static constexpr size_t kMaxPendingBytes = 64 * kMiB;
  static constexpr absl::Duration kSlowRound = absl::Milliseconds(250);

  void SendRound();
  // Takes pending changes from `next` on, and moves `next` past them.
  storage::Batch FillBatch(size_t& next) const;
  void OnStored(Revision revision, const absl::Status& status);

  EventLoop& loop_;
  Database& database_;
  const std::unique_ptr<storage::Backend> backend_;
  Timer send_;
  size_t batches_in_flight_ = 0;
  absl::Duration round_start_;
  absl::Duration last_round_;
  // The shorter of the last two, so that one outage does not count.
  absl::Duration usual_round_;
  Histogram round_microseconds_;
  Histogram round_rows_;
  WeakCallbackGuard guard_;
};

}  // namespace gcs::state
