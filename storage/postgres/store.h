#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "storage/replication/shared_store.h"
#include "storage/store_url.h"

namespace gcs::storage {

// The store in the URL's namespace. Neither it nor its tables need exist yet. It writes nothing,
// and logs a warning for each setting by which PostgreSQL might lose commits or fill up.
absl::StatusOr<std::unique_ptr<SharedStore>> OpenPostgresStore(const PostgresUrl& url);

}  // namespace gcs::storage
