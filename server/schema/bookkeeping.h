#pragma once

#include "gcs/stored/stored.pb.h"
#include "server/schema/schema.h"
#include "server/state/table.h"

namespace gcs::control {

// The tables that the server keeps for its own sake.

inline constexpr state::Table<stored::Cluster> kCluster{kClusterTable, "cluster", kNotWatchable};

// Written last when a store is filled, so a store without it is never served.
inline constexpr char kClusterKey[] = "cluster";

// An empty record that stands in its place during a restore.
inline constexpr char kRestoringKey[] = "restoring";

// What a runtime was configured with, for a server that takes over without being told. By the
// runtime's name. The values are its own business.
inline constexpr state::TableSpec kSettings{kSettingsTable, "settings", kNotWatchable,
                                            HasNoIndexKeys};

// By the client's id and the revision at which they were saved.
inline constexpr state::Table<stored::Receipts> kReceipts{kReceiptsTable, "receipts",
                                                          kNotWatchable};

// By the id of the record's table and the record's key.
inline constexpr state::Table<stored::LargeValue> kLargeValues{kLargeValuesTable, "large_values",
                                                               kNotWatchable};

// By the value's id and the chunk's offset.
inline constexpr state::TableSpec kChunks{kChunksTable, "chunks", kNotWatchable, HasNoIndexKeys};

// Part of the stored format. A marker's key is this letter and the subject's id; it has no value.
enum class Cleanup : char {
  kActor = 'a',  // It has died or restarted.
  kPreemption = 'd',
  kGroup = 'g',
  kJob = 'j',
  kNode = 'n',
  kKeyPrefix = 'p',
  kRestoredJob = 'r',  // It has ended with its cluster, and its tasks stay as they are.
  kKeySession = 's',
  kLargeValue = 'v',
  kWorker = 'w',
};

inline constexpr state::TableSpec kCleanups{kCleanupsTable, "cleanups", kNotWatchable,
                                            HasNoIndexKeys};

inline std::string MarkerKey(Cleanup kind, absl::string_view subject) {
  return std::string(1, static_cast<char>(kind)).append(subject.data(), subject.size());
}

}  // namespace gcs::control
