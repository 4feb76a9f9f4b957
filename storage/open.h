#pragma once

#include <memory>
#include <string>

#include "base/async/event_loop.h"
#include "base/random.h"
#include "storage/backend.h"
#include "storage/store_url.h"

namespace gcs::storage {

// `address` is where the other servers of the store reach this one. An error starts with the
// store's location, and is RESOURCE_EXHAUSTED if the store is there but busy.
absl::StatusOr<std::unique_ptr<Backend>> Open(EventLoop& loop, Random& random, const StoreUrl& url,
                                              const std::string& address);

// The address of the server that keeps Open from having the store. Empty if there is none to name.
std::string HolderOf(const StoreUrl& url);

}  // namespace gcs::storage
