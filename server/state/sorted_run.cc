#include "server/state/sorted_run.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "absl/strings/match.h"
#include "absl/types/span.h"

namespace gcs::state {

uint64_t SortedRun::HeadOf(absl::string_view key) const {
  uint64_t head = 0;
  if (key.size() >= shared_size_ + sizeof(head)) {
    std::memcpy(&head, key.data() + shared_size_, sizeof(head));
  } else {
    key.copy(reinterpret_cast<char*>(&head), sizeof(head), shared_size_);
  }
  return std::endian::native == std::endian::big ? head : __builtin_bswap64(head);
}

size_t SortedRun::CountHeadsBelow(uint64_t head) const {
  size_t count = 0;
  for (size_t step = std::bit_floor(kCapacity); step > 0; step /= 2) {
    // Written so that nothing branches on a head.
    const size_t last = std::min<size_t>(count + step, size_);
    count += (last - count) & -static_cast<size_t>(heads_[last - 1] < head);
  }
  return count;
}

void SortedRun::Prefetch() const {
  constexpr size_t kCacheLine = 64;
  for (size_t offset = 0; offset < sizeof(*this); offset += kCacheLine) {
    __builtin_prefetch(reinterpret_cast<const char*>(this) + offset);
  }
}

void SortedRun::PrefetchRow(absl::string_view key) const {
  if (size_ == 0 || key.size() < shared_size_) return;
  const uint64_t head = HeadOf(key);
  const size_t position = CountHeadsBelow(head);
  if (position < size_ && heads_[position] == head) rows_[position].Prefetch();
}

SortedRun::Place SortedRun::Locate(absl::string_view key) const {
  Prefetch();
  if (size_ == 0) return {0, false};
  if (const int order = key.substr(0, shared_size_).compare(shared()); order != 0) {
    return {order < 0 ? 0 : size(), false};
  }
  const uint64_t head = HeadOf(key);
  size_t low = CountHeadsBelow(head);
  size_t high = low;
  while (high < size_ && heads_[high] == head) ++high;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    const int order = rows_[middle].key().compare(key);
    if (order == 0) return {middle, true};
    if (order < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return {low, false};
}

void SortedRun::Insert(size_t position, Row row) {
  const absl::string_view key = row.key();
  for (size_t i = size_++; i > position; --i) {
    heads_[i] = heads_[i - 1];
    rows_[i] = std::move(rows_[i - 1]);
  }
  rows_[position] = std::move(row);
  if (!absl::StartsWith(key, shared())) return Refit();
  const uint64_t head = heads_[position] = HeadOf(key);
  if ((position > 0 && heads_[position - 1] == head) ||
      (position + 1 < size_ && heads_[position + 1] == head)) {
    Refit();
  }
}

Row SortedRun::Remove(size_t position) {
  Row removed = std::move(rows_[position]);
  for (--size_; position < size_; ++position) {
    heads_[position] = heads_[position + 1];
    rows_[position] = std::move(rows_[position + 1]);
  }
  return removed;
}

void SortedRun::MoveTail(size_t start, SortedRun& other) {
  if (other.size_ == 0) {
    other.shared_ = shared_;
    other.shared_size_ = shared_size_;
  }
  const bool keeps_heads = other.shared() == shared();
  for (size_t i = start; i < size_; ++i, ++other.size_) {
    other.heads_[other.size_] = heads_[i];
    other.rows_[other.size_] = std::move(rows_[i]);
  }
  size_ = start;
  if (!keeps_heads) {
    other.Refit();
    other.FindHeads();
  }
  for (SortedRun* run : {this, &other}) {
    const auto heads = absl::MakeSpan(run->heads_).first(run->size_);
    if (std::ranges::adjacent_find(heads) != heads.end()) run->Refit();
  }
}

void SortedRun::Refit() {
  const absl::string_view first = rows_[0].key().substr(0, shared_.size());
  const absl::string_view fitting =
      first.substr(0, std::ranges::mismatch(first, back().key()).in1 - first.begin());
  if (fitting == shared()) return;
  shared_size_ = fitting.copy(shared_.data(), fitting.size());
  FindHeads();
}

void SortedRun::FindHeads() {
  for (size_t i = 0; i < size_; ++i) rows_[i].Prefetch();
  for (size_t i = 0; i < size_; ++i) heads_[i] = HeadOf(rows_[i].key());
}

}  // namespace gcs::state
