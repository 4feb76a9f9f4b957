#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "storage/replication/shared_store.h"
#include "storage/store_url.h"

namespace gcs::storage {

// The store in the URL's namespace, which need not exist yet. A namespace that holds anything else
// is refused untouched, and so is a Redis that lacks or denies a command that the store needs. It
// logs a warning if Redis might evict the store's keys.
absl::StatusOr<std::unique_ptr<SharedStore>> OpenRedisStore(const RedisUrl& url);

// The key that exists if the namespace holds a store.
std::string RedisHeadKey(const RedisUrl& url);

}  // namespace gcs::storage
