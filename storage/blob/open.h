#pragma once

#include <memory>

#include "storage/blob/options.h"
#include "storage/blob/store.h"
#include "storage/blob/url.h"

namespace gcs::blob {

// The store in which the URL lies. It reads settings, and makes no request yet.
absl::StatusOr<std::unique_ptr<Store>> Open(const Url& url, Options options = {});

}  // namespace gcs::blob
