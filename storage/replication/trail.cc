#include "storage/replication/trail.h"

#include <algorithm>

namespace gcs::storage {
namespace {

constexpr size_t kMaxWriters = 64;
constexpr size_t kMaxRecentBytes = 32 * kMiB;

size_t Cost(const LogEntry& entry) { return 256 + 32 * entry.batch->size() + entry.batch->bytes(); }

}  // namespace

Trail::Trail(const Head& head) : lineage_(head.claim.lineage) {
  // During a repair, the claim speaks of writes that the store does not have yet.
  std::erase_if(lineage_,
                [&](const Position& end) { return end.revision > head.position.revision; });
  if (head.position.revision != 0) MoveTo(head.position);
}

void Trail::Add(LogEntry entry) {
  MoveTo(entry.to);
  recent_bytes_ += Cost(recent_.emplace_back(std::move(entry)));
  for (; recent_bytes_ > kMaxRecentBytes; recent_.pop_front()) {
    recent_bytes_ -= Cost(recent_.front());
  }
}

void Trail::MoveTo(const Position& position) {
  position_ = position;
  if (!lineage_.empty() && lineage_.back().writer == position.writer) {
    lineage_.back().revision = position.revision;
    return;
  }
  if (lineage_.size() >= kMaxWriters) lineage_.erase(lineage_.begin());
  lineage_.push_back(position);
}

bool Trail::Includes(const Position& position) const {
  return position.revision == 0 || std::ranges::any_of(lineage_, [&](const Position& end) {
           return end.writer == position.writer && end.revision >= position.revision;
         });
}

std::optional<std::vector<LogEntry>> Trail::Since(const Position& position) const {
  const auto first = std::ranges::find(recent_, position, &LogEntry::from);
  if (first == recent_.end() && position != position_) return std::nullopt;
  return std::vector<LogEntry>(first, recent_.end());
}

}  // namespace gcs::storage
