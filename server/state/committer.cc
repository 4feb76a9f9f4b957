#include "server/state/committer.h"

#include "base/async/loop_monitor.h"
#include "base/status.h"
#include "server/state/stored.h"

namespace gcs::state {
namespace {

constexpr size_t kBatchesPerRound = 4;

}  // namespace

Committer::Committer(EventLoop& loop, Database& database, std::unique_ptr<storage::Backend> backend)
    : loop_(loop),
      database_(database),
      backend_(std::move(backend)),
      send_(loop, [this] { SendRound(); }) {
  database_.OnCommit([this] {
    if (batches_in_flight_ == 0) send_.FireSoon();
  });
}

absl::Status Committer::Recover() {
  absl::Status damage;
  Revision newest = 0;
  const auto restore = [&](absl::string_view key, std::optional<absl::string_view> value) {
    const absl::StatusOr<Database::Stored> stored = Decode({key, value});
    if (stored.ok()) newest = std::max(newest, stored->revision);
    damage.Update(stored.ok() ? database_.Restore(*stored) : stored.status());
  };
  GCS_ASSIGN_OR_RETURN(const Revision revision, backend_->Load(restore));
  GCS_RETURN_IF_ERROR(damage);
  if (newest > revision) {
    return DataLoss("the store is at revision ", revision, " but has a row of revision ", newest);
  }
  database_.FinishRestore(revision);
  return absl::OkStatus();
}

absl::Status Committer::Follow(const storage::Batch& batch, bool is_filling) {
  database_.SetOrigin({absl::ToUnixMillis(loop_.Now())});
  absl::Status status;
  for (size_t i = 0; i < batch.size() && status.ok(); ++i) {
    const absl::StatusOr<Database::Stored> stored = Decode(batch[i]);
    status = stored.ok() ? database_.Follow(*stored, is_filling ? batch.revision : stored->revision)
                         : stored.status();
  }
  // Also after an error, so that nothing is left for this server to commit.
  database_.MarkDurable(database_.applied());
  if (!status.ok() || database_.applied() == batch.revision) return status;
  return DataLoss("the batch of revision ", batch.revision, " ends at ", database_.applied());
}

// What the server itself writes, such as a node's death, waits behind all that is pending. So on
// slow storage that is at most the round on its way and the next.
bool Committer::backlogged() const {
  if (usual_round_ < kSlowRound) return database_.pending_bytes() >= kMaxPendingBytes;
  constexpr size_t kBatches = 2 * kBatchesPerRound;
  return database_.pending_bytes() >= kBatches * storage::kBatchBytes ||
         database_.pending().size() >= kBatches * storage::kMaxBatchWrites;
}

absl::Duration Committer::waiting_for() const {
  return batches_in_flight_ == 0 ? absl::ZeroDuration() : loop_.Monotonic() - round_start_;
}

void Committer::SendRound() {
  round_start_ = loop_.Monotonic();
  size_t next = 0;
  while (next < database_.pending().size() && batches_in_flight_ < kBatchesPerRound) {
    storage::Batch batch = FillBatch(next);
    const Revision revision = batch.revision;
    ++batches_in_flight_;
    backend_->Commit(std::move(batch), guard_.Wrap([this, revision](absl::Status status) {
      OnStored(revision, status);
    }));
  }
  if (next > 0) round_rows_.Add(static_cast<int64_t>(next));
}

storage::Batch Committer::FillBatch(size_t& next) const {
  const std::deque<Database::Pending>& pending = database_.pending();
  storage::Batch batch;
  std::string key;
  while (next < pending.size() && batch.bytes() < storage::kBatchBytes) {
    size_t end = next + 1;
    while (end < pending.size() && pending[end].joins_previous) ++end;
    if (batch.size() + (end - next) > storage::kMaxBatchWrites) break;
    for (; next < end; ++next) AddTo(batch, pending[next].change, key);
  }
  GCS_CHECK(batch.size() > 0);  // Transactions and groups are bounded so that each fits.
  return batch;
}

void Committer::OnStored(Revision revision, const absl::Status& status) {
  // The batch stays in flight for ever. The backend's health says why.
  if (!status.ok()) return;
  const LoopMonitor::Task task("announcing stored changes");
  if (batches_in_flight_ == 1) {
    const absl::Duration round = waiting_for();
    round_microseconds_.Add(absl::ToInt64Microseconds(round));
    usual_round_ = std::min(round, std::exchange(last_round_, round));
  }
  --batches_in_flight_;
  database_.MarkDurable(revision);
  if (batches_in_flight_ == 0 && !database_.pending().empty()) send_.FireSoon();
}

}  // namespace gcs::state
