#pragma once

#include <string>
#include <vector>

#include "server/state/database.h"
#include "storage/batch.h"

namespace gcs::state {

// Every row of a database at one revision, as it is stored. It shares the rows with the database,
// and so keeps alive only those that are replaced meanwhile. It may be handed to another thread.
class Snapshot {
 public:
  // It takes constant time. Nothing of it may leave the server before its revision is durable.
  static Snapshot OfApplied(const Database& database);
  // It takes a step for each pending change.
  static Snapshot OfDurable(const Database& database);

  // Leaves a table out.
  void Drop(const TableSpec& table);

  Revision revision() const { return revision_; }
  // About how much the rows take.
  uint64_t bytes() const { return bytes_; }

  // Some more records, within a batch's limits and table by table. At last an empty batch.
  storage::Batch NextPage();

 private:
  Snapshot(const Database& database, Revision revision);

  Revision revision_;
  uint64_t bytes_;
  std::vector<const TableSpec*> tables_;
  std::vector<RowTree> rows_;
  size_t next_table_ = 0;
  std::string next_key_;
};

}  // namespace gcs::state
