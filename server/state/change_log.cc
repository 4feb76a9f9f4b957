#include "server/state/change_log.h"

#include <algorithm>

#include "server/state/feed.h"

namespace gcs::state {
namespace {

// An entry is charged for both rows, and for its encoding whether or not anyone has asked for it.
size_t Cost(const Change& change) {
  constexpr size_t kOverhead = 128;
  return kOverhead + change.before.bytes() + change.after.bytes() +
         (change.after ? change.after : change.before).bytes();
}

}  // namespace

void ChangeLog::Append(const Change& change) {
  const bool continues = !entries_.empty() && entries_.back().change.revision == change.revision;
  entries_.push_back({change, continues ? entries_.back().index + 1 : 0, {}});
  bytes_ += Cost(change);
  while (bytes_ > max_bytes_ && entries_.front().change.revision < change.revision) {
    floor_ = PlaceAfter(begin_);
    bytes_ -= Cost(entries_.front().change);
    entries_.pop_front();
    ++begin_;
    // By now they have left the cache.
    const Change& soon = entries_[std::min<size_t>(8, entries_.size() - 1)].change;
    soon.before.Prefetch();
    soon.after.Prefetch();
  }
}

ChangeLog::Place ChangeLog::PlaceAfter(uint64_t offset) const {
  const Entry& entry = entries_[offset - begin_];
  const bool last = offset + 1 == end() || at(offset + 1).revision != entry.change.revision;
  return last ? Place{entry.change.revision + 1, 0} : Place{entry.change.revision, entry.index + 1};
}

std::optional<uint64_t> ChangeLog::Find(Place place) const {
  if (place < floor_) return std::nullopt;
  return begin_ + (std::ranges::lower_bound(entries_, place, {}, &Entry::place) - entries_.begin());
}

absl::string_view ChangeLog::Encode(uint64_t offset, v1::ChangeType type) {
  Entry& entry = entries_[offset - begin_];
  const Change& change = entry.change;
  const bool is_put = type == v1::CHANGE_TYPE_PUT;
  const bool usual = is_put == static_cast<bool>(change.after);
  if (usual && !entry.encoded.empty()) return entry.encoded;

  info_.set_type(type);
  info_.set_revision(change.revision);
  SetCursor(PlaceAfter(offset), *info_.mutable_cursor());
  std::string& encoded = usual ? entry.encoded : unshared_;
  encoded = EncodeChange(info_, (is_put ? change.after : change.before).value());
  return encoded;
}

void ChangeLog::SetCursor(Place place, v1::Cursor& cursor) const {
  cursor.set_history_id(history_id_);
  cursor.set_revision(place.revision);
  cursor.set_index(place.index);
}

}  // namespace gcs::state
