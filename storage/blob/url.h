#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace gcs::blob {

// gs://BUCKET/KEY, s3://BUCKET/KEY or file://PATH. The key is taken as it is written: it has no
// escapes and no query.
struct Url {
  enum class Scheme { kFile, kGs, kS3 };

  // A relative path is made absolute.
  static absl::StatusOr<Url> Parse(absl::string_view text);

  std::string ToString() const;
  // What the keys under it start with.
  std::string prefix() const { return key.empty() ? "" : key + "/"; }
  // The last part of the key.
  std::string name() const { return key.substr(key.rfind('/') + 1); }
  Url Parent() const;
  Url WithKey(std::string other) const { return {scheme, bucket, std::move(other)}; }

  Scheme scheme = Scheme::kFile;
  std::string bucket{};
  // Without the slashes at its end. For a file, its path without the slash at the start.
  std::string key{};
  bool ends_in_slash = false;
};

}  // namespace gcs::blob
