#pragma once

#include <algorithm>
#include <bit>
#include <iterator>
#include <string>
#include <vector>

#include "server/state/row.h"

namespace gcs::state {

// The rows or separators of one tree node, in the order of their keys.
//
// A key lives in its own allocation, so looking at it is likely to miss the cache. A search
// therefore goes by heads: the eight bytes of each key that follow the prefix which all share.
template <typename Item>
class SortedRun {
 public:
  size_t size() const { return items_.size(); }
  const Item& operator[](size_t position) const { return items_[position]; }
  const Item& back() const { return items_.back(); }

  struct Place {
    size_t position;  // Of the first item that is not below the key.
    bool found;
  };

  Place Locate(absl::string_view key) const {
    if (const int order = key.substr(0, shared_.size()).compare(shared_); order != 0) {
      return {order < 0 ? 0 : size(), false};
    }
    const uint64_t head = HeadOf(key);
    size_t low = 0;
    size_t high = 0;
    for (const uint64_t other : heads_) {  // Without branches, this beats a binary search.
      low += other < head ? 1 : 0;
      high += other <= head ? 1 : 0;
    }
    while (low < high) {
      const size_t middle = (low + high) / 2;
      const int order = KeyOf(items_[middle]).compare(key);
      if (order == 0) return {middle, true};
      if (order < 0) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return {low, false};
  }

  void Insert(size_t position, Item item) {
    const absl::string_view key =
        KeyOf(*items_.insert(items_.begin() + Offset(position), std::move(item)));
    if (key.substr(0, shared_.size()) == shared_) {
      heads_.insert(heads_.begin() + Offset(position), HeadOf(key));
    } else {
      FindHeads();
    }
  }

  // The item must have the same key.
  Item Replace(size_t position, Item item) {
    return std::exchange(items_[position], std::move(item));
  }

  Item Remove(size_t position) {
    Item removed = std::move(items_[position]);
    items_.erase(items_.begin() + Offset(position));
    heads_.erase(heads_.begin() + Offset(position));
    return removed;
  }

  // Moves the items from `start` on to the end of `other`.
  void MoveTail(size_t start, SortedRun& other) {
    std::move(items_.begin() + Offset(start), items_.end(), std::back_inserter(other.items_));
    items_.resize(start);
    FindHeads();
    other.FindHeads();
  }

 private:
  static absl::string_view KeyOf(const Row& row) { return row.key(); }
  static absl::string_view KeyOf(const std::string& key) { return key; }
  static ptrdiff_t Offset(size_t position) { return static_cast<ptrdiff_t>(position); }

  uint64_t HeadOf(absl::string_view key) const {
    uint64_t head = 0;
    key.copy(reinterpret_cast<char*>(&head), sizeof(head), shared_.size());
    return std::endian::native == std::endian::big ? head : __builtin_bswap64(head);
  }

  void FindHeads() {
    shared_.clear();
    heads_.clear();
    if (items_.empty()) return;
    const absl::string_view first = KeyOf(items_.front());
    shared_.assign(first.begin(), std::ranges::mismatch(first, KeyOf(items_.back())).in1);
    for (const Item& item : items_) heads_.push_back(HeadOf(KeyOf(item)));
  }

  std::string shared_;
  std::vector<uint64_t> heads_;
  std::vector<Item> items_;
};

}  // namespace gcs::state
