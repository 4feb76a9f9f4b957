#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace gcs::blob {

// Fills the start of `buffer` and returns how much that is, which is 0 only at the end.
using Source = absl::FunctionRef<absl::StatusOr<size_t>(absl::Span<char> buffer)>;
using Sink = absl::FunctionRef<absl::Status(absl::string_view bytes)>;

struct Object {
  bool operator==(const Object&) const = default;

  std::string key;
  uint64_t size = 0;
};

struct PutOptions {
  // ALREADY_EXISTS if there is such an object. Of racing callers, one succeeds.
  bool create_only = false;
  // About how large it is, or more. S3 needs it for an object over 78 GiB.
  uint64_t expected_size = 0;
};

// A bucket, or the file system. A key that ends in a slash marks a folder, and has no content.
//
// Every method blocks, may be called from several threads, and has already retried what might pass:
//   NOT_FOUND: there is no such object. A missing bucket is FAILED_PRECONDITION.
//   UNAUTHENTICATED, PERMISSION_DENIED: the credentials are missing or refused.
//   UNAVAILABLE: the retries ran out. A put or delete may still have happened.
//   ABORTED: it may work if the stream is started again.
//   DATA_LOSS: a checksum is wrong.
// An error of the source or sink is returned as it is.
class Store {
 public:
  virtual ~Store() = default;

  // The object appears whole or not at all.
  virtual absl::Status Put(const std::string& key, Source source, const PutOptions& options) = 0;
  // The sink gets each byte of one version once. Trust them only after OK.
  virtual absl::Status Get(const std::string& key, Sink sink) = 0;
  virtual absl::StatusOr<uint64_t> SizeOf(const std::string& key) = 0;
  // All whose keys start with `prefix`, in the order of their keys.
  virtual absl::StatusOr<std::vector<Object>> List(const std::string& prefix) = 0;
  // An absent object is no error.
  virtual absl::Status Delete(const std::string& key) = 0;

  // For objects that fit in memory.
  absl::Status PutBytes(const std::string& key, absl::string_view bytes, PutOptions options = {});
  absl::StatusOr<std::string> GetBytes(const std::string& key, size_t max_size = SIZE_MAX);
};

// Reads on until `buffer` has that size. Returns false if the source has ended before.
absl::StatusOr<bool> Fill(Source source, size_t size, std::string& buffer);

}  // namespace gcs::blob
