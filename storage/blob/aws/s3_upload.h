#pragma once

#include <atomic>
#include <semaphore>

#include "storage/blob/aws/s3_client.h"
#include "storage/blob/store.h"

namespace gcs::blob {

// Store::Put: in one request for a small object, and otherwise in parts. Any thread may use it.
class S3Uploader {
 public:
  explicit S3Uploader(S3Client& client) : client_(client) {}

  absl::Status Put(const std::string& key, Source source, const PutOptions& options);

 private:
  class Upload;

  // Shared by all uploads, which bounds their memory.
  static constexpr int kPartsInFlight = 6;

  S3Client& client_;
  std::counting_semaphore<> free_slots_{kPartsInFlight};
  // Until the service answers that it does not implement them.
  std::atomic<bool> takes_conditions_ = true;
};

}  // namespace gcs::blob
