#include "server/state/snapshot.h"

#include "server/state/stored.h"

namespace gcs::state {

Snapshot::Snapshot(const Database& database, Revision revision)
    : revision_(revision),
      bytes_(database.weight()),
      tables_(database.tables().begin(), database.tables().end()) {}

Snapshot Snapshot::OfApplied(const Database& database) {
  Snapshot snapshot(database, database.applied());
  for (const TableSpec* table : database.tables()) {
    snapshot.rows_.push_back(database.view(*table).rows);
  }
  return snapshot;
}

Snapshot Snapshot::OfDurable(const Database& database) {
  Snapshot snapshot(database, database.durable());
  for (const TableSpec* table : database.tables()) {
    snapshot.rows_.push_back(database.DurableRows(*table));
  }
  return snapshot;
}

void Snapshot::Drop(const TableSpec& table) {
  rows_[std::ranges::find(tables_, &table) - tables_.begin()] = {};
}

storage::Batch Snapshot::NextPage() {
  storage::Batch batch;
  std::string scratch;
  for (; next_table_ < tables_.size(); ++next_table_, next_key_.clear()) {
    for (auto at = rows_[next_table_].Seek(next_key_); at.valid(); at.Next()) {
      if (batch.size() == storage::kMaxBatchWrites || batch.bytes() >= storage::kBatchBytes) {
        next_key_ = std::string(at.row().key());
        return batch;
      }
      AddTo(batch, {tables_[next_table_], Row(), at.row(), at.row().revision()}, scratch);
    }
  }
  return batch;
}

}  // namespace gcs::state
