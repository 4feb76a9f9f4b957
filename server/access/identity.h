#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

// Who a caller is, and what it may do. docs/how-to/share-a-server.md describes this for operators.
namespace gcs::access {

// The kinds of record, in the order of their names.
enum class Kind {
  kKeys,
  kNodes,
  kJobs,
  kWorkers,
  kActors,
  kGroups,
  kTasks,
  kObjects,
  kChannels,
  kErrors,
  kAdmin
};
inline constexpr absl::string_view kKindNames[] = {"keys",     "nodes",  "jobs",  "workers",
                                                   "actors",   "groups", "tasks", "objects",
                                                   "channels", "errors", "admin"};
using Kinds = std::bitset<std::size(kKindNames)>;

constexpr absl::string_view NameOf(Kind kind) { return kKindNames[static_cast<int>(kind)]; }

enum class Use { kRead, kWrite };

// The namespaces with one name, or with one start.
struct Pattern {
  bool operator==(const Pattern&) const = default;
  bool Matches(absl::string_view name_space) const;

  std::string text;
  bool is_prefix = false;
};

struct Right {
  bool operator==(const Right&) const = default;
  bool Allows(Use use, Kind kind) const {
    return (use == Use::kRead ? reads : writes)[static_cast<int>(kind)];
  }

  Pattern namespaces;
  Kinds reads;  // With those that it writes.
  Kinds writes;
};

struct Identity {
  bool operator==(const Identity&) const = default;

  bool May(Use use, Kind kind, absl::string_view name_space) const;
  bool MaySomewhere(Use use, Kind kind) const;
  bool MayEverywhere(Use use, Kind kind) const;
  // For every kind of record, in every namespace.
  bool MayEverything(Use use) const;

  std::string name;
  std::vector<Right> rights{};
  // On the bytes in the namespaces that it may write to. Zero for none.
  uint64_t quota = 0;
};

}  // namespace gcs::access
