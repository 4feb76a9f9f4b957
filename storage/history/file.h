#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "storage/batch.h"

namespace gcs::history {

inline constexpr char kFilePrefix[] = "history-";

// How a file's first frame fails to follow on from the frame before it.
enum class Break : uint8_t {
  kNone,
  // A leader crashed, and its successor had followed its last changes.
  kTakeover,
  // This value and all later ones mean that changes are missing.
  kCrash,
  kOverflow,
  // The store had lost changes that the history has.
  kRollback,
  kNewCluster,
};

// One object of a history. Its name holds all of this but its size, so a listing is the history's
// whole index.
//
// Frames of changes are numbered in a row, across leaders. A segment is one or more of those. A
// snapshot has every row as it was before the frame with its number.
struct File {
  // Nothing for an object that is none of a history's. FAILED_PRECONDITION for a newer format.
  static absl::StatusOr<std::optional<File>> Parse(absl::string_view name);
  std::string Name() const;

  // That of the first frame which comes after this file.
  uint64_t next_number() const { return is_snapshot ? number : last_number + 1; }
  // Whether the records before it cannot be carried on into it.
  bool starts_anew() const { return start >= Break::kCrash; }

  bool is_snapshot = false;
  uint64_t number = 0;
  uint64_t last_number = 0;
  // Higher for each leader. It tells the late files of a replaced leader from its successor's.
  uint64_t term = 0;
  // The cluster's, as in a cursor.
  uint64_t history_id = 0;
  int64_t first_ms = 0;
  int64_t last_ms = 0;
  // The store's revision before the file and after it.
  Revision first_revision = 0;
  Revision last_revision = 0;
  Break start = Break::kNone;
  // Its leader stopped after it, with nothing left to archive.
  bool is_final = false;
  bool lacks_values = false;
  uint64_t size = 0;
};

// The segment that has these two and all between them.
File Joined(File first, const File& last);

}  // namespace gcs::history
