#include "server/history/uploader.h"

#include <sys/resource.h>

#include "base/async/event_loop.h"
#include "base/log.h"
#include "base/status.h"
#include "proto/instant.h"
#include "server/history/entries.h"
#include "server/history/replay.h"
#include "server/schema/schema.h"
#include "server/state/stored.h"

namespace gcs::history {
namespace {

constexpr absl::Duration kPatience = absl::Seconds(5);
constexpr absl::Duration kRetryAfter = absl::Seconds(1);
// For a leader that has handed over to write its last segment.
constexpr absl::Duration kPredecessorsTime = absl::Milliseconds(500);
// Persist goes on where these end, and meanwhile says what is wrong.
constexpr int kAttempts = 3;
constexpr size_t kSegmentBytes = 16 * kMiB;
constexpr int kNiceness = 10;

// Each returns whether there are more.
bool AddRows(state::Snapshot& rows, EntryWriter& entries) {
  const storage::Batch page = rows.NextPage();
  for (size_t i = 0; i < page.size(); ++i) {
    const state::Database::Stored row = *state::Decode(page[i]);
    entries.Add({Entry::kAdded, row.table_id, 0, row.revision, row.key, *row.value});
  }
  return page.size() > 0;
}

bool AddAttempts(state::RowTree::Iterator& at, EntryWriter& entries) {
  for (; at.valid() && entries.size() < storage::kBatchBytes; at.Next())
    entries.Add({Entry::kAdded, control::kTaskEventsTable, 0, 0, at.row().key(), at.row().value()});
  return entries.size() > 0;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Uploader>> Uploader::Start(const Settings& settings, Leader leader) {
  std::unique_ptr<Uploader> uploader(new Uploader(settings, std::move(leader)));
  const auto is_cancelled = [&flag = uploader->is_cancelled_] { return flag.load(); };
  GCS_ASSIGN_OR_RETURN(
      uploader->archive_,
      Archive::Open(*settings.to, {.attempts = kAttempts, .is_cancelled = is_cancelled}));
  uploader->segments_.Post([self = uploader.get()] {
    self->Persist(Job::kSegments, [self] { return self->FindPlace(); });
  });
  return uploader;
}

Uploader::Uploader(const Settings& settings, Leader leader)
    : settings_(settings), leader_(std::move(leader)) {
  // On Linux, this concerns the one thread. Segments have a deadline, and keep their priority.
  tidying_.Post([] { setpriority(PRIO_PROCESS, 0, kNiceness); });
  snapshots_.Post([] { setpriority(PRIO_PROCESS, 0, kNiceness); });
}

Uploader::~Uploader() {
  const Lock lock(mutex_);
  WaitUntil(kPatience, [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return bytes_ == 0 && !needs_snapshot_;
  });
  if (bytes_ > 0 || needs_snapshot_)
    Log(Severity::kWarning, "stopping with changes that are not in the history");
  is_cancelled_ = true;
  mutex_.Notify();
}

void Uploader::Add(Piece piece) {
  const Lock lock(mutex_);
  bytes_ += piece.entries.size();
  if (piece.image) ++snapshots_left_;
  pieces_.push_back(std::move(piece));
  if (pieces_.size() == 1) segments_.Post([this] { WriteSegments(); });
}

Uploader::Backlog Uploader::backlog() const {
  const Lock lock(mutex_);
  Backlog backlog{bytes_, writing_since_ms_, snapshots_left_ > 0};
  if (backlog.since_ms == 0 && !pieces_.empty()) backlog.since_ms = pieces_.front().file.first_ms;
  if (!problems_.empty()) backlog.problem = problems_.begin()->second;
  return backlog;
}

bool Uploader::AwaitArchived() {
  const Lock lock(mutex_);
  const uint64_t wanted = bytes_archived_ + bytes_;
  const auto is_archived = [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return bytes_archived_ >= wanted && !needs_snapshot_;
  };
  WaitUntil(kPatience, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return is_archived() || problems_.contains(Job::kSegments);
  });
  return is_archived();
}

// The lease is checked after the listing. So whatever that shows is from an earlier leader, and a
// leader that has been replaced never gives itself a higher term than its successor's.
absl::Status Uploader::FindPlace() {
  const auto list = [this]() -> absl::StatusOr<Catalog> {
    absl::StatusOr<Catalog> listed = archive_.List();
    if (!listed.ok() || leader_.holds_lease()) return listed;
    return Unavailable("the history waits until this server is sure that it leads");
  };
  GCS_ASSIGN_OR_RETURN(Catalog catalog, list());
  const auto is_ours = [&] {
    return catalog.last() && catalog.last()->history_id == leader_.history_id;
  };
  if (leader_.shares_store && is_ours() && !catalog.last()->is_final) {
    {
      const Lock lock(mutex_);
      WaitUntil(kPredecessorsTime, [] { return false; });
    }
    catalog = list().value_or(catalog);
  }

  Handover handover(catalog.last(), leader_.history_id, std::move(leader_.followed),
                    leader_.revision);
  previous_ = catalog.last().value_or(File());
  first_start_ = handover.start;
  if (handover.start == Break::kCrash || handover.start == Break::kRollback)
    Log(Severity::kWarning, "the history has a gap: ", Gap{.cause = handover.start}.reason());
  if (previous_.last_ms > leader_.time_ms + absl::ToInt64Milliseconds(kPatience)) {
    Log(Severity::kWarning, "the history ends at ", FormatTimeMs(previous_.last_ms),
        ", which is ahead of this server's clock; changes get that time until then");
  }
  if (is_ours()) snapshots_.Post([this, catalog] { LoadEarlierAttempts(catalog); });

  const Lock lock(mutex_);
  term_ = std::max<uint64_t>(previous_.term + 1, leader_.time_ms);
  for (; !handover.missing.empty(); handover.missing.pop_back()) {
    bytes_ += handover.missing.back().entries.size();
    pieces_.push_front(std::move(handover.missing.back()));
  }
  segments_.Post([this] { WriteSegments(); });
  return absl::OkStatus();
}

// Several pieces share a file, so that a slow bucket catches up.
std::vector<Piece> Uploader::TakeSegment() {
  const Lock lock(mutex_);
  std::vector<Piece> taken;
  for (size_t bytes = 0; !pieces_.empty() && bytes < kSegmentBytes; pieces_.pop_front()) {
    Piece& piece = pieces_.front();
    if (!taken.empty() && (piece.image || piece.file.start != Break::kNone)) break;
    bytes += piece.entries.size();
    piece.file.term = term_;
    taken.push_back(std::move(piece));
  }
  writing_since_ms_ = taken.empty() ? 0 : taken.front().file.first_ms;
  return taken;
}

void Uploader::Number(Piece& piece) {
  File& file = piece.file;
  file.number = file.last_number = previous_.next_number();
  file.history_id = leader_.history_id;
  file.lacks_values = settings_.omits_values;
  // The clocks of two leaders differ, and a history's time never goes back.
  file.first_ms = std::max(file.first_ms, previous_.last_ms);
  file.last_ms = std::max(file.last_ms, file.first_ms);
  const bool is_first = piece.image && first_start_;
  if (is_first) file.start = *std::exchange(first_start_, std::nullopt);
  previous_ = file;
  if (!piece.image) return;

  Snapshot snapshot{file, *std::move(piece.image), is_first};
  snapshot.file.is_snapshot = true;
  snapshot.file.is_final = false;
  snapshot.file.last_ms = file.first_ms;
  snapshot.file.last_revision = file.first_revision;
  const Lock lock(mutex_);
  needs_snapshot_ |= is_first || file.starts_anew();
  if (next_snapshot_) --snapshots_left_;
  next_snapshot_ = std::move(snapshot);
  snapshots_.Post([this] { WriteSnapshots(); });
}

void Uploader::WriteSegments() {
  for (std::vector<Piece> pieces; !is_cancelled_ && !(pieces = TakeSegment()).empty();) {
    std::string frames;
    size_t bytes = 0;
    for (Piece& piece : pieces) {
      Number(piece);
      bytes += piece.entries.size();
      std::string entries = std::move(piece.entries);
      if (settings_.omits_values) entries = WithoutValues(entries);
      Frame{piece.file.number, piece.file.first_ms, piece.file.last_ms, entries}.CompressTo(frames);
    }
    const File file = Joined(pieces.front().file, pieces.back().file);
    if (!Persist(Job::kSegments, [&] { return archive_.WriteSegment(file, frames); })) return;
    const Lock lock(mutex_);
    bytes_ -= bytes;
    bytes_archived_ += bytes;
    mutex_.Notify();
  }
}

void Uploader::LoadEarlierAttempts(const Catalog& catalog) {
  const absl::StatusOr<Route> route = Route::To({}, catalog, archive_.location());
  if (!route.ok() || route->files.front().history_id != leader_.history_id) return;
  state::RowTree attempts;
  const absl::Status status = Replay(archive_, *route, [&](const Entry& entry) {
                                if (entry.table != control::kTaskEventsTable) return;
                                entry.type == Entry::kErased
                                    ? attempts.Erase(entry.key)
                                    : attempts.Put(state::Row(entry.key, 0, entry.value));
                              }).status();
  if (!status.ok()) {
    return Log(Severity::kWarning, "the earlier task events are lost: ", status.message());
  }
  earlier_attempts_ = attempts;
  leader_.on_earlier_attempts(std::move(attempts));
}

void Uploader::WriteSnapshots() {
  std::optional<Snapshot> snapshot;
  const auto write_newest = [&] {
    {
      const Lock lock(mutex_);
      if (next_snapshot_ && snapshot) --snapshots_left_;
      if (next_snapshot_) snapshot = std::exchange(next_snapshot_, std::nullopt);
    }
    return snapshot ? Write(*snapshot) : absl::OkStatus();
  };
  if (!Persist(Job::kSnapshots, write_newest) || !snapshot) return;
  earlier_attempts_ = {};
  {
    const Lock lock(mutex_);
    --snapshots_left_;
    needs_snapshot_ &= next_snapshot_.has_value();
    mutex_.Notify();
  }
  if (!std::exchange(has_written_snapshot_, true)) may_tidy_ = true;
  // A history's time may be ahead of the clock.
  Tidy(std::min(absl::FromUnixMillis(snapshot->file.first_ms), absl::Now()));
}

absl::Status Uploader::Write(Snapshot snapshot) const {
  const state::RowTree none;
  auto attempts = (snapshot.is_first ? earlier_attempts_ : none).Seek("");
  const auto next = [&] {
    EntryWriter entries;
    if (!AddRows(snapshot.image.durable, entries) && !AddAttempts(attempts, entries))
      AddRows(snapshot.image.soft, entries);
    return settings_.omits_values ? WithoutValues(entries.Take()) : entries.Take();
  };
  return archive_.WriteSnapshot(snapshot.file, next,
                                snapshot.image.durable.bytes() + snapshot.image.soft.bytes());
}

void Uploader::Tidy(absl::Time now) {
  if (!may_tidy_.exchange(false)) return;
  tidying_.Post([this, now] {
    Report(Job::kTidying, TidyNow(now));
    may_tidy_ = true;
  });
}

absl::Status Uploader::TidyNow(absl::Time now) const {
  if (is_cancelled_) return absl::OkStatus();
  GCS_ASSIGN_OR_RETURN(const Catalog catalog, archive_.List());
  if (!leader_.holds_lease()) return absl::OkStatus();
  if (const Lock lock(mutex_); catalog.last() && catalog.last()->term > term_) {
    return TakenOver(archive_.location());
  }
  return archive_.Tidy(catalog, settings_.limits, now);
}

bool Uploader::Persist(Job job, absl::FunctionRef<absl::Status()> attempt) {
  while (!is_cancelled_) {
    const absl::Status outcome = attempt();
    Report(job, outcome);
    if (outcome.ok()) return true;
    const Lock lock(mutex_);
    WaitUntil(kRetryAfter, [] { return false; });
  }
  return false;
}

void Uploader::Report(Job job, const absl::Status& outcome) {
  if (is_cancelled_) return;
  const Lock lock(mutex_);
  if (outcome.ok()) {
    if (problems_.erase(job) > 0) Log(Severity::kInfo, "the history is being written again");
    return;
  }
  // The message may name another file each time.
  if (!problems_.contains(job)) Log(Severity::kError, outcome.message());
  problems_[job] = outcome;
  mutex_.Notify();
}

void Uploader::WaitUntil(absl::Duration patience, absl::FunctionRef<bool()> is_over) {
  const absl::Duration end = MonotonicNow() + patience;
  while (!is_cancelled_ && !is_over() && mutex_.WaitFor(end - MonotonicNow())) {
  }
}

}  // namespace gcs::history
