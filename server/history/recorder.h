#pragma once

#include <set>

#include "base/async/event.h"
#include "base/async/sliced_task.h"
#include "gcs/v1/admin.pb.h"
#include "server/history/flush.h"
#include "server/history/uploader.h"

namespace gcs {
class Core;
}

namespace gcs::history {

// Copies each change into a buffer as it becomes durable, and hands that to an Uploader every
// second. It never waits: when too much is unwritten it leaves changes out, and later goes on from
// a snapshot, which readers see as a gap.
//
// A standby keeps the last changes that it has followed, to archive those that its predecessor did
// not. It belongs to the loop, and must not outlive the core.
class Recorder {
 public:
  // Create it once the core is loaded, and before it starts.
  Recorder(Core& core, const Settings& settings);
  // Blocks, as the Uploader's does.
  ~Recorder();

  // Begins to archive. `on_restored` runs once the earlier leaders' task events are back.
  absl::Status Lead(const std::string& address, Work on_restored);
  // Hands over all that there is, if the server leads. The result must not outlive this.
  std::optional<Flush> FlushNow();
  // Archives the last changes, and marks that nothing is missing after them.
  void Close();

  // Fills in all but the location.
  void Describe(v1::HistoryStatus& status) const;

 private:
  void OnDurable(const state::Change& change);
  void OnAttempt(const state::Change& change);
  // Gives it its time, and the last durable revision and writer.
  void Add(Entry entry);

  void Tick();
  // Ends the open piece. No transaction may be half recorded.
  void Cut();
  void KeepForTakeover(Piece piece);
  void TakeImage(Break start);
  bool IsSnapshotDue() const;
  bool RestoreAttempts(TimeSlice& slice);

  Core& core_;
  EventLoop& loop_;
  const Settings settings_;

  bool is_recording_ = true;
  bool is_closed_ = false;
  Piece open_;
  EntryWriter entries_;
  int64_t time_ms_ = 0;
  Revision revision_;
  std::shared_ptr<const state::Writer> writer_;
  std::string encoded_writer_;
  // The nodes whose resources have changed. They report too often for each report to be kept.
  std::set<std::string> reporters_;
  std::deque<Piece> followed_;
  size_t followed_bytes_ = 0;

  // Of the changes since the last image, as the database weighs rows.
  uint64_t weight_ = 0;
  absl::Duration image_taken_at_;
  absl::Duration tidied_at_;
  uint64_t gaps_ = 0;

  state::RowTree earlier_attempts_;
  bool is_restoring_ = false;
  Work on_restored_;

  Timer tick_;
  SlicedTask restore_;
  Handle errors_;
  WeakCallbackGuard guard_;
  std::unique_ptr<Uploader> uploader_;  // Null until the server leads.
};

}  // namespace gcs::history
