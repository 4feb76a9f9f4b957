#pragma once

#include <compare>
#include <deque>
#include <optional>

#include "gcs/v1/common.pb.h"
#include "server/state/table.h"

namespace gcs::state {

// The most recent durable changes, within a limit in bytes. All subscribers share it, so a change
// is kept and encoded once. Each change has an offset, which counts from the server's start, and a
// Place, which means the same after a restart. It belongs to the loop.
class ChangeLog {
 public:
  struct Place {
    auto operator<=>(const Place&) const = default;

    Revision revision = 0;
    uint32_t index = 0;
  };

  // The log is to hold the changes after `revision`.
  ChangeLog(uint64_t history_id, Revision revision, size_t max_bytes)
      : history_id_(history_id), max_bytes_(max_bytes), floor_{revision + 1, 0} {}

  // Drops the oldest changes if that makes room, but never those of the newest transaction.
  void Append(const Change& change);

  uint64_t begin() const { return begin_; }
  uint64_t end() const { return begin_ + entries_.size(); }
  size_t bytes() const { return bytes_; }
  const Change& at(uint64_t offset) const { return entries_[offset - begin_].change; }

  // Every change at this place or later is still here.
  Place floor() const { return floor_; }
  // The offset of the first change at `place` or later, or nothing if such a one was dropped.
  std::optional<uint64_t> Find(Place place) const;

  // The change as a subscriber gets it: a PUT of its new row, or a DELETE of its old one. The usual
  // form is encoded once for all subscribers. Valid until the next call. The change's whole
  // transaction must have been appended.
  absl::string_view Encode(uint64_t offset, v1::ChangeType type);

  uint64_t history_id() const { return history_id_; }
  void SetCursor(Place place, v1::Cursor& cursor) const;

 private:
  struct Entry {
    Place place() const { return {change.revision, index}; }

    Change change;
    uint32_t index;
    std::string encoded;
  };

  Place PlaceAfter(uint64_t offset) const;

  const uint64_t history_id_;
  const size_t max_bytes_;
  std::deque<Entry> entries_;
  uint64_t begin_ = 0;
  size_t bytes_ = 0;
  Place floor_;
  v1::ChangeInfo info_;   // Reused, to save allocations.
  std::string unshared_;  // The last result of Encode that is not kept.
};

}  // namespace gcs::state
