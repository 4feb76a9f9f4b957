#pragma once

#include <string>

#include "absl/strings/str_cat.h"
#include "storage/store_url.h"

// How Ray's own server keeps a cluster in Redis: a hash for each table, by the records' ids.
namespace gcs::ray::stock {

inline constexpr char kNodes[] = "NODE";
inline constexpr char kJobs[] = "JOB";
inline constexpr char kWorkers[] = "WORKERS";
inline constexpr char kGroups[] = "PLACEMENT_GROUP";
inline constexpr char kActors[] = "ACTOR";
inline constexpr char kActorSpecs[] = "ACTOR_TASK_SPEC";
inline constexpr char kKeys[] = "KV";
// A string, with the number of the last job.
inline constexpr char kJobCounter[] = "JobCounter";

inline constexpr absl::string_view kNamespaceMark = "@namespace_";

inline std::string KeyOf(const storage::RedisUrl& url, absl::string_view table) {
  return absl::StrCat("RAY", url.name_space, "@", table);
}

// Of a key in kKeys.
inline std::string FieldOf(absl::string_view name_space, absl::string_view key) {
  return name_space.empty() ? std::string(key) : absl::StrCat(kNamespaceMark, name_space, ":", key);
}

}  // namespace gcs::ray::stock
