#pragma once

#include <string>

#include "proto/ray_release.h"
#include "server/engine/environment.h"
#include "storage/store_url.h"

// The keys that Ray's own server keeps in Redis. Both functions block.
namespace gcs::ray {

// Converts the cluster that Ray's own server has left in the namespace, and changes none of its
// keys. Returns whether there was one, and then sets its id. It is an error if there is, and `url`
// does not ask for this, or `release`, which is to run on it, would misread it.
absl::StatusOr<bool> ImportFromStock(const storage::RedisUrl& url, const RayRelease& release,
                                     const control::Environment& env, std::string& cluster_id);

// A starting head looks for its session's name there, before any server runs.
absl::Status MirrorSessionName(const storage::RedisUrl& url, const std::string& name);

}  // namespace gcs::ray
