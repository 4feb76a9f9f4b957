#pragma once

#include <memory>

#include "base/executor.h"
#include "base/random.h"
#include "storage/backend.h"
#include "storage/store_url.h"

namespace gcs::storage {

// Opens the store in the URL's namespace, or creates it. It waits out the lease of a server that
// has died. A namespace that holds anything else, or whose server lives, is refused untouched.
absl::StatusOr<std::unique_ptr<Backend>> OpenRedis(Executor& loop, Random& random, RedisUrl url);

}  // namespace gcs::storage
