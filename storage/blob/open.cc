#include "storage/blob/open.h"

#include "absl/strings/numbers.h"
#include "base/bytes.h"
#include "base/status.h"
#include "storage/blob/aws/s3_store.h"
#include "storage/blob/file/file_store.h"
#include "storage/blob/google/gs_store.h"

namespace gcs::blob {

absl::StatusOr<std::unique_ptr<Store>> Open(const Url& url, Options options) {
  if (url.scheme == Url::Scheme::kFile) return OpenFiles(url.prefix());
  if (const std::string attempts = options.Variable("GCS_BLOB_ATTEMPTS"); !attempts.empty()) {
    if (!absl::SimpleAtoi(attempts, &options.attempts) || options.attempts < 1) {
      return Invalid("GCS_BLOB_ATTEMPTS is ", Quoted(attempts), "; use a number from 1");
    }
  }
  return url.scheme == Url::Scheme::kGs ? OpenGs(url.bucket, std::move(options))
                                        : OpenS3(url.bucket, std::move(options));
}

}  // namespace gcs::blob
