#pragma once

#include <memory>
#include <string>

#include "storage/blob/options.h"
#include "storage/blob/store.h"

namespace gcs::blob {

absl::StatusOr<std::unique_ptr<Store>> OpenGs(const std::string& bucket, Options options);

}  // namespace gcs::blob
