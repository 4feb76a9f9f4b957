#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "storage/redis/link.h"
#include "storage/replication/shared_store.h"

// How a SharedStore's values are written in Redis. docs/internals/storage-format.md describes it.
namespace gcs::storage {

inline constexpr absl::string_view kStandbyField = "standby ";

// A letter for each write: p for a put, e for an erase, and u for one that a later put undoes.
std::string KindsOf(const Batch& batch);

// Takes the reply of kReadScript, from the Redis process with this run id.
absl::StatusOr<Head> ParseHead(const RedisReply& reply, absl::string_view run_id);
// Takes the fields of a stream's entry.
absl::StatusOr<LogEntry> ParseLogEntry(const RedisReply& fields);

}  // namespace gcs::storage
