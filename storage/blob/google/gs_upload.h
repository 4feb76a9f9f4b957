#pragma once

#include "storage/blob/google/gs_client.h"
#include "storage/blob/store.h"

namespace gcs::blob {

// Store::Put, as a resumable upload. NOT_FOUND if there is no such bucket.
absl::Status UploadToGs(GsClient& client, const std::string& key, Source source, bool create_only);

}  // namespace gcs::blob
