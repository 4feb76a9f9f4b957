#pragma once

#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "storage/history/file.h"

namespace gcs::history {

// A span of time, without its two ends, of which something is not archived.
struct Gap {
  bool Holds(int64_t time_ms) const { return start_ms < time_ms && time_ms < end_ms; }
  // Otherwise only task events, errors and writers may be missing.
  bool lacks_changes() const { return cause != Break::kTakeover; }
  const char* reason() const;

  // kNone if files have been deleted.
  Break cause = Break::kNone;
  int64_t start_ms = 0;
  int64_t end_ms = 0;
  // The last before it.
  Revision revision = 0;
  // That of the first frame after it.
  uint64_t number = 0;
};

// An instant, as the last entry to be taken: that is the last at or before both bounds.
struct Target {
  int64_t time_ms = INT64_MAX;
  Revision revision = UINT64_MAX;
};

// What a listing of a history says: which files count, in which order, and what is missing.
class Catalog {
 public:
  explicit Catalog(std::vector<File> listed = {});

  // From the first snapshot on, in the order of time. Empty if there is no snapshot.
  const std::vector<File>& files() const { return files_; }
  // The files that are in no way needed: those that have been merged into another, the late ones of
  // a replaced leader, and changes that no snapshot comes before.
  const std::vector<File>& leftovers() const { return leftovers_; }
  // Where a new leader carries on, even if there is no snapshot. Nothing if no file is there.
  const std::optional<File>& last() const { return last_; }
  const std::vector<Gap>& gaps() const { return gaps_; }

  // Notes that the leader has not archived what has happened between the last file and `now_ms`.
  void EndWithGap(int64_t now_ms);

  // A snapshot, and then the files that lead from it to the target, or to the gap that the target
  // lies in. Later snapshots are never among those. Empty if the history begins after the target.
  absl::Span<const File> PathTo(const Target& target) const;

 private:
  void FindGaps();

  std::vector<File> files_;
  std::vector<File> leftovers_;
  std::optional<File> last_;
  std::vector<Gap> gaps_;
};

// Whether the rows as of the end of `before` are those at the start of `after`.
bool Continues(const File& before, const File& after);

}  // namespace gcs::history
