#include "server/ray/telemetry/recent_keys.h"

#include <algorithm>

#include "absl/hash/hash.h"

namespace gcs::ray {
namespace {

uint64_t HashOf(absl::string_view key) { return std::max<uint64_t>(absl::HashOf(key), 1); }

}  // namespace

// The buckets are then half full on average, so few have to forget early.
RecentKeys::RecentKeys(size_t capacity)
    : pages_(1 + capacity / (kBucketsOnAPage * std::tuple_size_v<Bucket> / 2)) {}

bool RecentKeys::Contains(absl::string_view key) const {
  const uint64_t hash = HashOf(key);
  const std::unique_ptr<Page>& page = pages_[hash / kBucketsOnAPage % pages_.size()];
  return page && std::ranges::count((*page)[hash % kBucketsOnAPage], hash) > 0;
}

bool RecentKeys::Insert(absl::string_view key) {
  const uint64_t hash = HashOf(key);
  std::unique_ptr<Page>& page = pages_[hash / kBucketsOnAPage % pages_.size()];
  if (!page) page = std::make_unique<Page>();
  Bucket& bucket = (*page)[hash % kBucketsOnAPage];
  if (std::ranges::count(bucket, hash) > 0) return false;
  std::shift_right(bucket.begin(), bucket.end(), 1);
  bucket.front() = hash;
  return true;
}

}  // namespace gcs::ray
