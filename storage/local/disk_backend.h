#pragma once

#include <memory>
#include <string>

#include "base/executor.h"
#include "storage/backend.h"

namespace gcs::storage {

// Opens the store in `directory`, or creates one if the directory is missing or empty. A directory
// that holds anything else is refused untouched, and so, with RESOURCE_EXHAUSTED, is one that
// another backend has open.
absl::StatusOr<std::unique_ptr<Backend>> OpenDisk(Executor& loop, const std::string& directory,
                                                  const std::string& address);

// The `address` with which it was last opened, or an empty one.
std::string HolderOfDisk(const std::string& directory);

}  // namespace gcs::storage
