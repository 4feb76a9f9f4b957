#include "storage/replication/write_lineage.h"

#include <algorithm>

namespace gcs::storage {
namespace {

constexpr size_t kMaxWriters = 64;
constexpr size_t kMaxRecentBytes = 32 * kMiB;

size_t Cost(const LogEntry& entry) { return 256 + 32 * entry.batch->size() + entry.batch->bytes(); }

}  // namespace

WriteLineage::WriteLineage(const Head& head) : writers_(head.claim.lineage) {
  // During a repair, the claim speaks of writes that the store does not have yet.
  std::erase_if(writers_,
                [&](const Position& end) { return end.revision > head.position.revision; });
  if (head.position.revision != 0) MoveTo(head.position);
}

void WriteLineage::Add(LogEntry entry) {
  MoveTo(entry.to);
  recent_bytes_ += Cost(recent_.emplace_back(std::move(entry)));
  for (; recent_bytes_ > kMaxRecentBytes; recent_.pop_front()) {
    recent_bytes_ -= Cost(recent_.front());
  }
}

void WriteLineage::MoveTo(const Position& position) {
  position_ = position;
  if (!writers_.empty() && writers_.back().writer == position.writer) {
    writers_.back().revision = position.revision;
    return;
  }
  if (writers_.size() >= kMaxWriters) writers_.erase(writers_.begin());
  writers_.push_back(position);
}

bool WriteLineage::Includes(const Position& position) const {
  return position.revision == 0 || std::ranges::any_of(writers_, [&](const Position& end) {
           return end.writer == position.writer && end.revision >= position.revision;
         });
}

std::optional<std::vector<LogEntry>> WriteLineage::Since(const Position& position) const {
  const auto first = std::ranges::find(recent_, position, &LogEntry::from);
  if (first == recent_.end() && position != position_) return std::nullopt;
  return std::vector<LogEntry>(first, recent_.end());
}

}  // namespace gcs::storage
