#pragma once

#include "absl/types/span.h"
#include "server/state/table.h"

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
  // In memory only.
  kResourcesTable = 30,
  kTaskEventsTable = 31,
};

inline constexpr bool kWatchable = true;
inline constexpr bool kNotWatchable = false;

inline constexpr state::Index kByActor{'a'};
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

// The value under kByState. Empty for "unspecified", which as a filter matches everything.
inline std::string StateTerm(int state) { return state == 0 ? "" : std::to_string(state); }

// For tables whose values are plain bytes.
inline bool HasNoTerms(absl::string_view /*value*/, state::Terms& /*terms*/) { return true; }

}  // namespace gcs::control
