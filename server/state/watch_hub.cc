#include "server/state/watch_hub.h"

#include <optional>

#include "base/async/event_loop.h"

namespace gcs::state {
namespace {

// How many rows or changes one pull looks at.
constexpr int kStepsPerPull = 4096;

}  // namespace

class WatchHub::TableFeed final : public Feed {
 public:
  TableFeed(WatchHub& hub, Selector selector, const v1::Cursor* resume_from)
      : age(++hub.feeds_made_), hub_(hub), log_(hub.log_), selector_(std::move(selector)) {
    const auto [file, name] = Filing();
    file[name].insert(this);
    if (&file == &audience().by_prefix) ++audience().prefix_lengths[name.size()];
    if (resume_from == nullptr) {
      TakeSnapshot();
    } else {
      Resume(*resume_from);
    }
  }

  ~TableFeed() override {
    DropSnapshot();
    const auto [file, name] = Filing();
    const auto peers = file.find(name);
    peers->second.erase(this);
    if (peers->second.empty()) file.erase(peers);
    if (&file == &audience().by_prefix && --audience().prefix_lengths[name.size()] == 0)
      audience().prefix_lengths.erase(name.size());
  }

  void Notice(const Change& change, uint64_t offset) {
    if (phase_ == Phase::kLost || change.revision < start_.revision) return;
    if (!selector_.Matches(change.after) && !selector_.Matches(change.before)) return;
    if (next_ == end_) next_ = offset;
    end_ = offset + 1;
    Wake();
  }

  void Lose() {
    DropSnapshot();
    phase_ = Phase::kLost;
    next_ = end_;
    Wake();
  }

  Report report() const override {
    return {selector_.table->name, next_ == end_ ? 0 : log_.end() - next_, phase_ != Phase::kLive};
  }

  const uint64_t age;

 private:
  enum class Phase { kLost, kSnapshot, kSyncing, kLive };

  struct Snapshot {
    View view;
    std::string position;
    std::multimap<Revision, TableFeed*>::iterator listing;
  };

  Audience& audience() { return hub_.audiences_[selector_.table->id]; }

  std::pair<FeedsByName&, const std::string&> Filing() {
    if (selector_.exact) return {audience().by_key, selector_.prefix};
    for (const std::string& index_key : selector_.index_keys) {
      // One that names only its index stands for any value.
      if (index_key != IndexPrefix(IndexOf(index_key))) return {audience().by_index_key, index_key};
    }
    return {audience().by_prefix, selector_.prefix};
  }

  void Resume(const v1::Cursor& cursor) {
    const ChangeLog::Place place{cursor.revision(), cursor.index()};
    const ChangeLog::Place newest{hub_.database_.durable() + 1, 0};
    const std::optional<uint64_t> offset = log_.Find(place);
    if (cursor.history_id() != log_.history_id() || place > newest || !offset) return;
    const Revision last_seen = place.index == 0 ? place.revision - 1 : place.revision;
    if (hub_.database_.WasSkipped(last_seen)) return;
    start_ = place;
    next_ = *offset;
    end_ = log_.end();
    phase_ = Phase::kSyncing;
  }

  void TakeSnapshot() {
    Database& database = hub_.database_;
    const Revision revision = database.applied();
    snapshot_ = {database.view(*selector_.table), "", hub_.snapshots_.emplace(revision, this)};
    start_ = {revision + 1, 0};
    phase_ = Phase::kSnapshot;
    if (revision > database.durable()) {
      database.WhenDurable(revision, guard_.Wrap([this] { Wake(); }));
    }
  }

  void DropSnapshot() {
    if (snapshot_) hub_.snapshots_.erase(snapshot_->listing);
    snapshot_.reset();
  }

  bool Emit(Sink sink) override {
    if (next_ != end_ && next_ < log_.begin()) Lose();
    v1::ChangeInfo info;
    switch (phase_) {
      case Phase::kLost:
        info.set_type(v1::CHANGE_TYPE_GAP);
        TakeSnapshot();
        if (!sink(EncodeChange(info))) return true;
        [[fallthrough]];
      case Phase::kSnapshot:
        if (start_.revision - 1 > hub_.database_.durable()) return false;
        if (!EmitSnapshot(sink)) return true;
        DropSnapshot();
        [[fallthrough]];
      case Phase::kSyncing:
        info.set_type(v1::CHANGE_TYPE_SYNCED);
        log_.SetCursor(start_, *info.mutable_cursor());
        phase_ = Phase::kLive;
        if (!sink(EncodeChange(info))) return true;
        [[fallthrough]];
      case Phase::kLive:
        EmitChanges(sink);
    }
    return next_ != end_;
  }

  // Returns whether the snapshot is complete.
  bool EmitSnapshot(Sink sink) {
    v1::ChangeInfo info;
    info.set_type(v1::CHANGE_TYPE_PUT);
    int steps = 0;
    const std::string after = snapshot_->position;
    return snapshot_->view.Scan(selector_, after, [&](const Row& row, absl::string_view position) {
      info.set_revision(row.revision());
      const bool has_room = !selector_.Matches(row) || sink(EncodeChange(info, row.value()));
      if (has_room && ++steps < kStepsPerPull) return true;
      snapshot_->position = std::string(position);
      return false;
    });
  }

  void EmitChanges(Sink sink) {
    for (int step = 0; next_ != end_ && step < kStepsPerPull; ++step) {
      const uint64_t offset = next_++;
      const Change& change = log_.at(offset);
      if (change.table != selector_.table) continue;
      const bool stays = selector_.Matches(change.after);
      if (!stays && !selector_.Matches(change.before)) continue;
      if (!sink(log_.Encode(offset, stays ? v1::CHANGE_TYPE_PUT : v1::CHANGE_TYPE_DELETE))) return;
    }
  }

  WatchHub& hub_;
  ChangeLog& log_;
  const Selector selector_;
  Phase phase_ = Phase::kLost;
  std::optional<Snapshot> snapshot_;
  // Where the changes begin that follow the snapshot or the cursor.
  ChangeLog::Place start_;
  // The offsets that hold every change still to be sent. While there are none, the feed has no
  // position that the log could outrun.
  uint64_t next_ = 0;
  uint64_t end_ = 0;
  WeakCallbackGuard guard_;
};

bool WatchHub::Older::operator()(const TableFeed* a, const TableFeed* b) const {
  return a->age < b->age;
}

WatchHub::WatchHub(Database& database, uint64_t history_id, size_t log_bytes)
    : database_(database), log_(history_id, database.durable(), log_bytes) {
  for (const TableSpec* table : database.tables()) {
    if (!table->watchable) continue;
    database.ObserveDurable(*table, [this](const Change& change) { OnDurable(change); });
  }
}

std::unique_ptr<Feed> WatchHub::Watch(Selector selector, const v1::Cursor* resume_from) {
  GCS_CHECK(selector.table->watchable);
  return std::make_unique<TableFeed>(*this, std::move(selector), resume_from);
}

void WatchHub::OnDurable(const Change& change) {
  const uint64_t offset = log_.end();
  log_.Append(change);
  const Audience& audience = audiences_[change.table->id];
  const auto notify = [&](const FeedsByName& file, absl::string_view name) {
    const auto found = file.find(name);
    if (found == file.end()) return;
    for (TableFeed* feed : found->second) feed->Notice(change, offset);
  };
  if (!audience.by_key.empty()) notify(audience.by_key, change.key());
  for (const auto& [length, feeds] : audience.prefix_lengths) {
    if (length > change.key().size()) break;
    notify(audience.by_prefix, change.key().substr(0, length));
  }
  if (!audience.by_index_key.empty()) {
    for (const Row* row : {&change.before, &change.after}) {
      for (const absl::string_view index_key : row->index_keys())
        notify(audience.by_index_key, index_key);
    }
  }
  // A snapshot keeps alive the rows that were replaced since. Letting it go when the log drops
  // those changes keeps that within the log's limit.
  while (!snapshots_.empty() && ChangeLog::Place{snapshots_.begin()->first + 1, 0} < log_.floor()) {
    snapshots_.begin()->second->Lose();
  }
}

}  // namespace gcs::state
