#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/postgres/values.h"
#include "storage/replication/shared_store.h"

// How a SharedStore's values are written in PostgreSQL. docs/storage.md describes it.
namespace gcs::storage {

// What an entry counts towards the log's limit.
size_t LoggedBytes(const LogEntry& entry);

// Adds an array for each column of the log but the namespace.
void AddLogColumns(absl::Span<const LogEntry> entries, std::vector<SqlValue>& parameters);
// Adds the ids, key tails and values that the batches leave put, and the ids that they leave
// erased.
void AddRecordColumns(absl::Span<const Batch* const> batches, std::vector<SqlValue>& parameters);

// These take the rows of sql::kReadHead, sql::kReadLog and sql::kScan.
absl::StatusOr<Head> ParseHead(const SqlRows& rows, absl::string_view process_id);
absl::StatusOr<std::vector<LogEntry>> ParseLog(const SqlRows& rows);
void VisitRecords(const SqlRows& rows, Backend::Visitor visit);

}  // namespace gcs::storage
