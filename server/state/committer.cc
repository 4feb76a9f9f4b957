#include "server/state/committer.h"

#include "base/bytes.h"
#include "base/status.h"

namespace gcs::state {
namespace {

constexpr int kBatchesPerRound = 4;

// A stored key is the table's id and the row's key. A stored value is the row's revision and value.
constexpr size_t kRevisionBytes = 8;

void AddTo(storage::Batch& batch, const Change& change, std::string& key) {
  key.assign(1, static_cast<char>(change.table->id));
  key.append(change.key().data(), change.key().size());
  if (change.after) {
    batch.Put(key, BigEndian(change.revision), change.after.value());
  } else {
    batch.Erase(key);
  }
  batch.revision = change.revision;
}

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
  const auto restore = [&](absl::string_view key, absl::string_view value) {
    if (key.empty() || value.size() < kRevisionBytes) {
      damage.Update(DataLoss("record ", Quoted(key), " is cut short"));
      return;
    }
    const Revision revision = FromBigEndian(value);
    newest = std::max(newest, revision);
    damage.Update(database_.Restore(key[0], key.substr(1), revision, value.substr(kRevisionBytes)));
  };
  GCS_ASSIGN_OR_RETURN(const Revision revision, backend_->Load(restore));
  GCS_RETURN_IF_ERROR(damage);
  if (newest > revision) {
    return DataLoss("the store is at revision ", revision, " but has a row of revision ", newest);
  }
  database_.FinishRestore(revision);
  return absl::OkStatus();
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
    backend_->Commit(std::move(batch), lifeline_.Guard([this, revision](absl::Status status) {
      OnStored(revision, status);
    }));
  }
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
  --batches_in_flight_;
  database_.MarkDurable(revision);
  if (batches_in_flight_ == 0 && !database_.pending().empty()) send_.FireSoon();
}

}  // namespace gcs::state
