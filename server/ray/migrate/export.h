#pragma once

#include <map>
#include <string>

#include "proto/ray_release.h"
#include "server/state/database.h"
#include "storage/store_url.h"

namespace gcs::ray {

// Writes Ray's records and all keys into a Redis namespace, as that release's own server would have
// left them, and returns how many there were of each kind. It blocks. The namespace must be empty,
// but for an export that was interrupted. No clean-up may be pending in the tables.
absl::StatusOr<std::map<std::string, uint64_t>> ExportToStock(const state::Database& durable,
                                                              const std::string& cluster_id,
                                                              const RayRelease& release,
                                                              const storage::RedisUrl& to);

}  // namespace gcs::ray
