#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/postgres/values.h"
#include "storage/replication/shared_store.h"

// How a SharedStore's values are written in PostgreSQL. docs/internals/storage-format.md describes
// it.
namespace gcs::storage {

// What an entry counts towards the log's limit.
size_t LoggedBytes(const LogEntry& entry);

// Adds an array for each column of the log but the namespace.
void AddLogColumns(absl::Span<const LogEntry> entries, std::vector<SqlValue>& parameters);

// As a page, or as an entry of the log. The second returns false if that is damaged.
std::string EncodeBatch(const Batch& batch);
bool DecodeBatch(absl::string_view encoded, Batch& batch);

// These take the rows of sql::kReadHead and sql::kReadLog.
absl::StatusOr<Head> ParseHead(const SqlRows& rows, absl::string_view process_id);
absl::StatusOr<std::vector<LogEntry>> ParseLog(const SqlRows& rows);

}  // namespace gcs::storage
