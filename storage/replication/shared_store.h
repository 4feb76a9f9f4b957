#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "storage/backend.h"

namespace gcs::storage {

// A state of a store's records. A revision alone would not tell two states apart, since a store
// that has gone back can reach it again by other writes.
struct Position {
  bool operator==(const Position&) const = default;

  Revision revision = 0;
  // The id of the leader that wrote it.
  std::string writer{};
};

// Who may write. The number alone could repeat if the store went back.
struct Epoch {
  bool operator==(const Epoch&) const = default;

  uint64_t number = 0;  // Zero while there is no store.
  std::string holder{};
};

struct LogEntry {
  Position from;
  Position to;
  std::shared_ptr<const Batch> batch;
};

// What a server writes when it takes a store.
struct Claim {
  Epoch epoch{};
  std::string address{};
  // Zero once it has resigned.
  absl::Duration lease{};
  // The last position of each writer up to its own, oldest first.
  std::vector<Position> lineage{};
};

struct Head {
  // Whether the holder has more than the store.
  bool IsUnderRepair() const {
    return !claim.lineage.empty() && claim.lineage.back().revision > position.revision;
  }

  Claim claim{};
  // Changes each time that the holder renews its lease.
  uint64_t beat = 0;
  Position position{};
  // Whether the store may have lost writes without the holder knowing yet: the process that keeps
  // it is not the one on which the lease was last renewed or, if there is no store, is very young.
  bool store_process_changed = false;
  // Whether the records are gone although the head is there.
  bool records_missing = false;
  std::vector<Standby> standbys{};
};

// A store that several servers use at once. Each method blocks, and each write is atomic.
//
// A write yields false, and changes nothing, unless the store is as its arguments expect. After an
// error, it may have happened, or may still happen much later. Between two errors, all calls reach
// the same copy of the store.
class SharedStore {
 public:
  virtual ~SharedStore() = default;

  // With `announced`, it also lists the caller among the standbys for a few seconds.
  virtual absl::StatusOr<Head> ReadHead(const Standby* announced) = 0;
  // The first few of the recent entries that lead to a revision above `after`.
  virtual absl::StatusOr<std::vector<LogEntry>> ReadLog(Revision after) = 0;
  // Visits some records, and moves the cursor, which is empty at the start and at the end. A record
  // that is written meanwhile may be missed, or seen in any of its states. It may visit a record's
  // earlier states first. ABORTED if it has to be started again.
  virtual absl::Status Scan(std::string& cursor, Backend::Visitor visit) = 0;

  // Expects the epoch, beat and revision of `seen`.
  virtual absl::StatusOr<bool> Take(const Head& seen, const Claim& claim) = 0;

  // The rest expect the epoch, and all but Release renew the lease.

  // Stores in turn each entry that the store is not past, expecting it to be at the entry's start.
  // With no entries, it expects the store to have reached `revision`.
  virtual absl::StatusOr<bool> Append(const Epoch& epoch, Revision revision,
                                      absl::Span<const LogEntry> entries) = 0;
  // Collects the pages of a new set of records, which are numbered from 0 in each epoch and
  // after each Replace or Rebase.
  virtual absl::StatusOr<bool> Stage(const Epoch& epoch, size_t number, const Batch& page) = 0;
  // Puts that many staged pages in place of the records, and empties the log.
  virtual absl::StatusOr<bool> Replace(const Epoch& epoch, size_t pages, const Position& to) = 0;
  // For a store that keeps its records as a snapshot and the log since. The first says whether that
  // log had grown too long at the last Append. The second takes that many staged pages for the
  // snapshot at `revision`, and expects the log to lead on from there.
  virtual bool WantsSnapshot() const { return false; }
  virtual absl::StatusOr<bool> Rebase(const Epoch& /*epoch*/, size_t /*pages*/,
                                      Revision /*revision*/) {
    return false;
  }
  // It may do nothing if the store is hard to reach.
  virtual void Release(const Epoch& epoch) = 0;
};

}  // namespace gcs::storage
