#pragma once

#include <memory>
#include <string>

#include "storage/blob/store.h"

namespace gcs::blob {

// A key is a path from the root. As in a bucket, a folder goes with the last thing in it, but only
// if its key starts with `own_prefix`.
std::unique_ptr<Store> OpenFiles(std::string own_prefix);

}  // namespace gcs::blob
