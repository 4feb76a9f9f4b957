#pragma once

#include <memory>
#include <string>

#include "base/executor.h"
#include "storage/backend.h"

namespace gcs::storage {

// Opens the store in `directory`, or creates one if the directory is missing or empty. A directory
// that holds anything else, or that another backend has open, is refused untouched.
absl::StatusOr<std::unique_ptr<Backend>> OpenDisk(Executor& loop, const std::string& directory);

}  // namespace gcs::storage
