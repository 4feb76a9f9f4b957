#pragma once

#include "absl/types/span.h"
#include "base/bytes.h"
#include "gcs/v1/common.pb.h"
#include "server/state/row.h"

// Every table's id and every index, in one place. A table's own header adds its record type, so
// that a file compiles only the messages that it uses.
namespace gcs::control {

// Part of the stored format: never change or reuse a number.
enum TableId : uint8_t {
  kClusterTable = 1,
  kCountersTable = 2,
  kReceiptsTable = 3,
  kCleanupsTable = 4,
  kLargeValuesTable = 5,
  kChunksTable = 6,
  kKeysTable = 7,
  kNodesTable = 8,
  kJobsTable = 9,
  kWorkersTable = 10,
  kActorsTable = 11,
  kActorCheckpointsTable = 12,
  kTasksTable = 13,
  kTaskLeasesTable = 14,
  kObjectsTable = 15,
  kGroupsTable = 16,
  kActorSpecsTable = 17,
  kOpenLeasesTable = 18,
  kSettingsTable = 19,
  kKeySessionsTable = 20,
  // In memory only.
  kNodeCommandsTable = 29,
  kResourcesTable = 30,
  kTaskEventsTable = 31,
};

inline constexpr bool kWatchable = true;
inline constexpr bool kNotWatchable = false;

inline constexpr state::Index kByActor{'a'};
inline constexpr state::Index kByGroup{'g'};
inline constexpr state::Index kByJob{'j'};
inline constexpr state::Index kByName{'m'};
inline constexpr state::Index kByNode{'n'};
inline constexpr state::Index kByState{'s'};
inline constexpr state::Index kByWorker{'w'};
inline constexpr state::Index kByOwnerJob{'J'};
inline constexpr state::Index kByOwnerNode{'N'};
inline constexpr state::Index kByOwnerWorker{'W'};
// The rows that are finished, in the order in which they are to be dropped.
inline constexpr state::Index kEnded{'e'};
// Takes over that order for the jobs, since one that has finished may still be needed.
inline constexpr state::Index kUnneeded{'u'};
// The actors that are not destroyed.
inline constexpr state::Index kRegisteredByJob{'r'};

// The records of Ray, all under one value.
inline constexpr state::Index kOfRay{'R'};
inline constexpr char kYes[] = "y";

inline void IndexRuntime(v1::NodeRuntime runtime, state::IndexKeys& index_keys) {
  if (runtime == v1::NODE_RUNTIME_RAY) index_keys.Add(kOfRay, kYes);
}

// Whether the row exists and is not finished.
inline bool IsLive(const state::Row& row) {
  return row && !row.HasIndexKeyStartingWith(state::IndexPrefix(kEnded));
}

// The value under kByState. Empty for "unspecified", which as a filter matches everything.
inline std::string StateValue(int state) { return state == 0 ? "" : std::to_string(state); }

// The value under kByName. Empty for a thing that has no name.
inline std::string NameValue(absl::string_view name_space, absl::string_view name) {
  return name.empty() ? "" : Delimited(name_space).append(name.data(), name.size());
}

// For tables whose values are plain bytes.
inline bool HasNoIndexKeys(absl::string_view /*value*/, state::IndexKeys& /*index_keys*/) {
  return true;
}

}  // namespace gcs::control
