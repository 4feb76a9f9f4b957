#include "storage/open.h"

#include "base/status.h"
#include "storage/disk_backend.h"
#include "storage/memory_backend.h"
#include "storage/redis_backend.h"

namespace gcs::storage {

absl::StatusOr<std::unique_ptr<Backend>> Open(EventLoop& loop, Random& random,
                                              const StoreUrl& url) {
  if (const auto* disk = std::get_if<DiskUrl>(&url)) {
    auto backend = OpenDisk(loop, disk->directory);
    if (!backend.ok()) return Within("disk:" + disk->directory, backend.status());
    return backend;
  }
  if (const auto* redis = std::get_if<RedisUrl>(&url)) {
    auto backend = OpenRedis(loop, random, *redis);
    if (!backend.ok()) return Within(redis->ToString(), backend.status());
    return backend;
  }
  return OpenMemory(loop);
}

}  // namespace gcs::storage
