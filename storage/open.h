#pragma once

#include <memory>

#include "base/event_loop.h"
#include "base/random.h"
#include "storage/backend.h"
#include "storage/store_url.h"

namespace gcs::storage {

// An error starts with the store's location.
absl::StatusOr<std::unique_ptr<Backend>> Open(EventLoop& loop, Random& random, const StoreUrl& url);

}  // namespace gcs::storage
