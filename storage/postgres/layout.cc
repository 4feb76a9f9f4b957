#include "storage/postgres/layout.h"

#include "base/bytes.h"
#include "base/status.h"
#include "storage/format.h"
#include "storage/replication/position_text.h"

namespace gcs::storage {
namespace {

// It also bounds the number of the log's rows.
constexpr size_t kLogEntryOverhead = kKiB;
constexpr size_t kSizeBytes = 4;

bool ConsumeSized(absl::string_view& encoded, absl::string_view& part) {
  if (encoded.size() < kSizeBytes) return false;
  size_t size = 0;
  for (const char byte : encoded.substr(0, kSizeBytes))
    size = size << 8 | static_cast<uint8_t>(byte);
  part = encoded.substr(kSizeBytes, size);
  encoded.remove_prefix(kSizeBytes + part.size());
  return part.size() == size;
}

}  // namespace

std::string EncodeBatch(const Batch& batch) {
  std::string encoded;
  encoded.reserve(batch.bytes() + batch.size() * (1 + 2 * kSizeBytes));
  for (size_t i = 0; i < batch.size(); ++i) {
    const Batch::Write write = batch[i];
    encoded += write.value ? 'p' : 'e';
    for (const absl::string_view part : {write.key, write.value.value_or(write.note)}) {
      encoded.append(BigEndian(part.size()), sizeof(uint64_t) - kSizeBytes);
      encoded.append(part.data(), part.size());
    }
  }
  return encoded;
}

bool DecodeBatch(absl::string_view encoded, Batch& batch) {
  while (!encoded.empty()) {
    const char kind = encoded.front();
    encoded.remove_prefix(1);
    absl::string_view key;
    absl::string_view rest;
    if ((kind != 'p' && kind != 'e') || !ConsumeSized(encoded, key) || !ConsumeSized(encoded, rest))
      return false;
    kind == 'p' ? batch.Put(key, rest) : batch.Erase(key, rest);
  }
  return true;
}

size_t LoggedBytes(const LogEntry& entry) { return entry.batch->bytes() + kLogEntryOverhead; }

void AddLogColumns(absl::Span<const LogEntry> entries, std::vector<SqlValue>& parameters) {
  SqlArray revisions(SqlValue::kInteger);
  SqlArray writers(SqlValue::kBytes);
  SqlArray previous(SqlValue::kInteger);
  SqlArray previous_writers(SqlValue::kBytes);
  SqlArray logged(SqlValue::kInteger);
  SqlArray batches(SqlValue::kBytes);
  size_t bytes = 0;
  for (const LogEntry& entry : entries) {
    revisions.Add(entry.to.revision);
    writers.Add(entry.to.writer);
    previous.Add(entry.from.revision);
    previous_writers.Add(entry.from.writer);
    logged.Add(bytes += LoggedBytes(entry));
    batches.Add(EncodeBatch(*entry.batch));
  }
  for (SqlArray* column : {&revisions, &writers, &previous, &previous_writers, &logged, &batches})
    parameters.push_back(std::move(*column).Finish());
}

absl::StatusOr<Head> ParseHead(const SqlRows& rows, absl::string_view process_id) {
  Head head;
  if (rows.size() == 0) return head;
  GCS_RETURN_IF_ERROR(CheckFormatVersion(absl::StrCat(rows.integer(0, 0))));
  head.claim.epoch = {rows.integer(0, 1), std::string(rows.text(0, 2))};
  head.claim.address = std::string(rows.text(0, 3));
  head.claim.lease = absl::Milliseconds(rows.integer(0, 4));
  if (!ParseLineage(rows.text(0, 5), head.claim.lineage))
    return DataLoss("the store's head is damaged");
  head.beat = rows.integer(0, 6);
  head.store_process_changed = rows.text(0, 7) != process_id;
  head.position = {rows.integer(0, 8), std::string(rows.text(0, 9))};
  head.records_missing = rows.integer(0, 12) != 0;
  for (int row = 0; row < rows.size() && !rows.text(row, 10).empty(); ++row)
    head.standbys.push_back({std::string(rows.text(row, 10)), rows.integer(row, 11)});
  return head;
}

absl::StatusOr<std::vector<LogEntry>> ParseLog(const SqlRows& rows) {
  std::vector<LogEntry> entries;
  for (int row = 0; row < rows.size(); ++row) {
    Batch batch;
    batch.revision = rows.integer(row, 2);
    if (!DecodeBatch(rows.text(row, 4), batch))
      return DataLoss("an entry of the store's log is damaged");
    entries.push_back({{rows.integer(row, 0), std::string(rows.text(row, 1))},
                       {rows.integer(row, 2), std::string(rows.text(row, 3))},
                       std::make_shared<const Batch>(std::move(batch))});
  }
  return entries;
}

}  // namespace gcs::storage
