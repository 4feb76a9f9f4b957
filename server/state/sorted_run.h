#pragma once

#include <array>

#include "server/state/row.h"

namespace gcs::state {

// The rows of one tree node, in the order of their keys.
//
// A key lives in its own allocation, so looking at it is likely to miss the cache. A search
// therefore goes by heads: the eight bytes of each key that follow a prefix which all share. All
// that it needs is in the node itself, and is fetched at once.
class SortedRun {
 public:
  // A node then takes just under 1 KiB.
  static constexpr size_t kCapacity = 58;

  size_t size() const { return size_; }
  const Row& operator[](size_t position) const { return rows_[position]; }
  const Row& back() const { return rows_[size_ - 1]; }

  struct Place {
    size_t position;  // Of the first row that is not below the key.
    bool found;
  };
  Place Locate(absl::string_view key) const;

  // These two begin to fetch what Locate will need: the node, and once that has come, the row.
  void Prefetch() const;
  void PrefetchRow(absl::string_view key) const;

  // There must be room.
  void Insert(size_t position, Row row);
  // The row must have the same key.
  Row Replace(size_t position, Row row) { return std::exchange(rows_[position], std::move(row)); }
  Row Remove(size_t position);
  // Moves the rows from `start` on to the end of `other`, which must have room.
  void MoveTail(size_t start, SortedRun& other);

 private:
  absl::string_view shared() const { return {shared_.data(), shared_size_}; }
  uint64_t HeadOf(absl::string_view key) const;
  size_t CountHeadsBelow(uint64_t head) const;
  // Makes the shared prefix as long as it can be, which looks at every key if that changes it.
  void Refit();
  void FindHeads();

  uint8_t size_ = 0;
  uint8_t shared_size_ = 0;
  std::array<char, 54> shared_{};
  std::array<uint64_t, kCapacity> heads_{};
  std::array<Row, kCapacity> rows_;
};

}  // namespace gcs::state
