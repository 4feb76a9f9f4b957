#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "base/check.h"
#include "server/state/row.h"

namespace gcs::state {

inline constexpr size_t kMaxTables = 32;

// Describes a table. Its rows live in a Database.
struct TableSpec {
  // Below kMaxTables. It is the first byte of every stored key, and so part of the format.
  uint8_t id;
  const char* name;
  // Whether its changes go to the change log, where subscribers find them.
  bool watchable;
  // Derives the index keys of a row that is being loaded. Returns false if the value is damaged.
  bool (*index_stored)(absl::string_view value, IndexKeys& index_keys);
  // Indexes that are not built, to save memory. Their index keys still filter the rows of a scan.
  absl::string_view unbuilt{};

  bool Builds(Index index) const {
    return std::ranges::find(unbuilt, static_cast<char>(index)) == unbuilt.end();
  }
};

// A table whose values are messages of type Record, and whose index keys come from kIndex.
template <typename RecordType, void (*kIndex)(const RecordType&, IndexKeys&) = nullptr>
struct Table : TableSpec {
  using Record = RecordType;

  constexpr Table(uint8_t id, const char* name, bool watchable, absl::string_view unbuilt = {})
      : TableSpec{id, name, watchable, &IndexStored, unbuilt} {}

  static void AddIndexKeys(const Record& record, IndexKeys& index_keys) {
    if constexpr (kIndex != nullptr) kIndex(record, index_keys);
  }

  static void Decode(const Row& row, Record& record) {
    GCS_CHECK(record.ParseFromArray(row.value().data(), static_cast<int>(row.value().size())));
  }

  static Record Decode(const Row& row) {
    Record record;
    Decode(row, record);
    return record;
  }

 private:
  static bool IndexStored(absl::string_view value, IndexKeys& index_keys) {
    Record record;
    if (!record.ParseFromArray(value.data(), static_cast<int>(value.size()))) return false;
    AddIndexKeys(record, index_keys);
    return true;
  }
};

// Who has asked for a change. The fields are as in v1::HistoryEvent.
struct Writer {
  std::string identity;
  std::string client;
  std::string address;
};

// When a change was applied here, and for whom. A standby does not learn the writer.
struct Origin {
  int64_t time_ms = 0;
  std::shared_ptr<const Writer> writer{};
};

// One row's change. `before` is empty for a new row and `after` for an erased one.
struct Change {
  absl::string_view key() const { return (after ? after : before).key(); }

  const TableSpec* table;
  Row before;
  Row after;
  Revision revision;
  Origin origin{};
};

}  // namespace gcs::state
