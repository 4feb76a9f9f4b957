#include "server/history/recorder.h"

#include "base/log.h"
#include "base/status.h"
#include "gcs/v1/message.pb.h"
#include "server/app/core.h"
#include "server/entities/tasks/events.h"
#include "server/history/entries.h"
#include "server/schema/bookkeeping.h"
#include "server/schema/node_commands.h"
#include "server/schema/nodes.h"
#include "server/schema/tasks.h"

namespace gcs::history {
namespace {

constexpr absl::Duration kTick = absl::Seconds(1);
constexpr size_t kPieceBytes = 2 * kMiB;
constexpr absl::Duration kFollowedSpan = absl::Minutes(1);
constexpr absl::Duration kTidyEvery = absl::Minutes(5);
// So few changes are replayed in no time, however small the state is.
constexpr uint64_t kLeastWeightPerSnapshot = 64 * kMiB;
constexpr uint64_t kEntryWeight = 64;
// The history is dropped a snapshot at a time, so each stands for no more than this of a limit.
constexpr int kSnapshotsPerLimit = 4;

}  // namespace

Recorder::Recorder(Core& core, const Settings& settings)
    : core_(core),
      loop_(core.env().loop),
      settings_(settings),
      revision_(core.tables().durable.durable()),
      tick_(loop_, [this] { Tick(); }),
      restore_(loop_, "restoring task events", std::bind_front(&Recorder::RestoreAttempts, this),
               /*share=*/0.5) {
  open_.file.first_revision = revision_;
  control::Tables& tables = core.tables();
  for (const state::TableSpec* table : tables.durable.tables()) {
    tables.durable.ObserveDurable(*table, guard_.Wrap(std::bind_front(&Recorder::OnDurable, this)));
  }
  tables.soft.ObserveDurable(control::kTaskEvents,
                             guard_.Wrap(std::bind_front(&Recorder::OnAttempt, this)));
  tables.soft.ObserveDurable(control::kResources, guard_.Wrap([this](const state::Change& change) {
    if (uploader_) reporters_.emplace(change.key());
  }));
  errors_ = core.messages().errors.Subscribe([this](const v1::JobError& error) {
    if (uploader_) Add({.type = Entry::kError, .value = error.SerializeAsString()});
  });
}

Recorder::~Recorder() = default;

void Recorder::OnDurable(const state::Change& change) {
  const bool is_new = std::exchange(revision_, change.revision) != change.revision;
  // Receipts only serve retries, and would be half of a history.
  if (change.table->id == control::kReceiptsTable) return is_new ? Add({}) : void();
  if (change.origin.writer != writer_) {
    writer_ = change.origin.writer;
    encoded_writer_ = EncodeWriter(writer_.get());
  }
  Add(EntryOf(change));
}

// An attempt that merely comes back is in this leader's first snapshot.
void Recorder::OnAttempt(const state::Change& change) {
  if (uploader_ && (!is_restoring_ || change.before)) Add(EntryOf(change));
}

void Recorder::Add(Entry entry) {
  if (!is_recording_) return;
  entry.time_ms = time_ms_ = std::max(time_ms_, absl::ToUnixMillis(loop_.Now()));
  entry.revision = revision_;
  entry.writer = encoded_writer_;
  if (entries_.size() == 0) {
    open_.file.first_ms = time_ms_;
    tick_.FireWithin(kTick);
  }
  entries_.Add(entry);
  weight_ += kEntryWeight + entry.key.size() + entry.value.size();
  if (entries_.size() >= kPieceBytes) tick_.FireSoon();
}

absl::Status Recorder::Lead(const std::string& address, Work on_restored) {
  Cut();
  on_restored_ = std::move(on_restored);
  const storage::Backend& backend = core_.env().role.backend();
  const auto restore = guard_.Wrap([this](state::RowTree attempts) {
    earlier_attempts_ = std::move(attempts);
    restore_.Wake();
  });
  Uploader::Leader leader{core_.tables().log()->history_id(),
                          absl::ToUnixMillis(loop_.Now()),
                          revision_,
                          std::exchange(followed_, {}),
                          backend.MayGoBack(),
                          [&backend] { return backend.HoldsLease(); },
                          [&loop = loop_, restore](state::RowTree attempts) {
                            loop.Post(std::bind_front(restore, std::move(attempts)));
                          }};
  GCS_ASSIGN_OR_RETURN(uploader_, Uploader::Start(settings_, std::move(leader)));
  tidied_at_ = loop_.Monotonic();
  TakeImage(Break::kNone);
  Add({.type = Entry::kLeader, .key = address});
  Tick();
  return absl::OkStatus();
}

void Recorder::Tick() {
  if (is_closed_) return;
  Cut();
  if (!uploader_) return;
  const Uploader::Backlog backlog = uploader_->backlog();
  if (!is_recording_) {
    if (backlog.bytes == 0) TakeImage(Break::kOverflow);
  } else if (backlog.bytes > settings_.buffer_bytes) {
    Log(Severity::kError, "the history has a gap from now on: ", backlog.bytes,
        " bytes of changes are waiting to be archived");
    is_recording_ = false;
    ++gaps_;
  } else if (!backlog.has_snapshot && IsSnapshotDue()) {
    TakeImage(Break::kNone);
  }
  if (loop_.Monotonic() - tidied_at_ >=
      std::min(kTidyEvery, settings_.limits.age / kSnapshotsPerLimit)) {
    tidied_at_ = loop_.Monotonic();
    uploader_->Tidy(loop_.Now());
  }
  tick_.Stop();
  tick_.FireWithin(kTick);
}

void Recorder::Cut() {
  for (const std::string& node_id : std::exchange(reporters_, {})) {
    const state::Row& row = core_.tables().soft.Find(control::kResources, node_id);
    Add({.type = row ? Entry::kChanged : Entry::kErased,
         .table = control::kResourcesTable,
         .key = node_id,
         .value = row ? row.value() : ""});
  }
  if (entries_.size() == 0) return;
  Piece piece = std::exchange(open_, {});
  piece.entries = entries_.Take();
  piece.file.last_ms = time_ms_;
  piece.file.last_revision = open_.file.first_revision = revision_;
  uploader_ ? uploader_->Add(std::move(piece)) : KeepForTakeover(std::move(piece));
}

void Recorder::KeepForTakeover(Piece piece) {
  followed_bytes_ += piece.entries.size();
  const int64_t oldest_ms = piece.file.first_ms - absl::ToInt64Milliseconds(kFollowedSpan);
  followed_.push_back(std::move(piece));
  while (!followed_.empty() && (followed_bytes_ > settings_.buffer_bytes / 2 ||
                                followed_.front().file.last_ms < oldest_ms)) {
    followed_bytes_ -= followed_.front().entries.size();
    followed_.pop_front();
  }
}

// Call it right after a cut.
void Recorder::TakeImage(Break start) {
  control::Tables& tables = core_.tables();
  open_.image = {state::Snapshot::OfDurable(tables.durable),
                 state::Snapshot::OfApplied(tables.soft)};
  open_.image->durable.Drop(control::kReceipts);
  open_.image->soft.Drop(control::kNodeCommands);
  open_.file.start = start;
  open_.file.first_revision = revision_;
  is_recording_ = true;
  Add({});
  weight_ = 0;
  image_taken_at_ = loop_.Monotonic();
}

// An instant then takes at most twice as long to open as the state alone would.
bool Recorder::IsSnapshotDue() const {
  if (weight_ == 0 || earlier_attempts_.Seek("").valid()) return false;
  const control::Tables& tables = core_.tables();
  const Limits& limits = settings_.limits;
  const uint64_t state_weight = tables.durable.weight() + tables.soft.weight();
  return loop_.Monotonic() - image_taken_at_ >= limits.age / kSnapshotsPerLimit ||
         weight_ >= std::max(state_weight,
                             std::min(kLeastWeightPerSnapshot, limits.bytes / kSnapshotsPerLimit));
}

std::optional<Flush> Recorder::FlushNow() {
  if (!uploader_) return std::nullopt;
  if (!is_closed_) Cut();
  return Flush{core_.tables().log()->history_id(),
               [&uploader = *uploader_, has_all = is_recording_ || is_closed_] {
                 return uploader.AwaitArchived() && has_all;
               }};
}

void Recorder::Close() {
  if (std::exchange(is_closed_, true) || !uploader_) return;
  if (!is_recording_) TakeImage(Break::kOverflow);
  Add({});
  open_.file.is_final = true;
  Cut();
  is_recording_ = false;
}

bool Recorder::RestoreAttempts(TimeSlice& slice) {
  const auto first = [this] { return earlier_attempts_.Seek(""); };
  is_restoring_ = true;
  core_.env().runner.Apply([&](control::Context& context) {
    while (first().valid() && slice.TakeStep()) {
      const state::Row row = first().row();
      control::RestoreAttempt(context.soft, row);
      earlier_attempts_.Erase(row.key());
    }
  });
  is_restoring_ = false;
  if (first().valid()) return false;
  on_restored_();
  return true;
}

void Recorder::Describe(v1::HistoryStatus& status) const {
  if (!uploader_) return;
  const Uploader::Backlog backlog = uploader_->backlog();
  const int64_t since_ms =
      backlog.since_ms == 0 && entries_.size() > 0 ? open_.file.first_ms : backlog.since_ms;
  if (since_ms != 0)
    status.set_lag_ms(std::max<int64_t>(0, absl::ToUnixMillis(loop_.Now()) - since_ms));
  status.set_problem(Printable(backlog.problem.message()));
  status.set_gaps(gaps_);
}

}  // namespace gcs::history
