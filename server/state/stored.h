#pragma once

#include <string>

#include "server/state/database.h"
#include "storage/batch.h"

// A stored key is the table's id and the row's key. A stored value is the row's revision and value.
// An erase has its revision as its note.
namespace gcs::state {

// `scratch` only saves allocations.
void AddTo(storage::Batch& batch, const Change& change, std::string& scratch);
// The result points into the write.
absl::StatusOr<Database::Stored> Decode(const storage::Batch::Write& write);

}  // namespace gcs::state
