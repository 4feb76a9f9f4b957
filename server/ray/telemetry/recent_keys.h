#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/strings/string_view.h"

namespace gcs::ray {

// Remembers about the last `capacity` keys, in 16 bytes for each and with no pause to grow. It
// keeps hashes of 64 bits in buckets, each of which forgets its oldest.
class RecentKeys {
 public:
  explicit RecentKeys(size_t capacity);

  bool Contains(absl::string_view key) const;
  // Returns false if it was there.
  bool Insert(absl::string_view key);

 private:
  // One line of the cache, with the newest first and 0 for none.
  using Bucket = std::array<uint64_t, 8>;
  static constexpr size_t kBucketsOnAPage = 64;
  using Page = std::array<Bucket, kBucketsOnAPage>;

  // Each is made when it is first needed.
  std::vector<std::unique_ptr<Page>> pages_;
};

}  // namespace gcs::ray
