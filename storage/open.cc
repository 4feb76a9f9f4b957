#include "storage/open.h"

#include "absl/strings/escaping.h"
#include "base/status.h"
#include "storage/local/disk_backend.h"
#include "storage/local/memory_backend.h"
#include "storage/postgres/store.h"
#include "storage/redis/store.h"
#include "storage/replication/replica.h"

namespace gcs::storage {

absl::StatusOr<std::unique_ptr<Backend>> Open(EventLoop& loop, Random& random, const StoreUrl& url,
                                              const std::string& address) {
  if (const auto* disk = std::get_if<DiskUrl>(&url)) {
    auto backend = OpenDisk(loop, disk->directory, address);
    if (!backend.ok()) return Within("disk:" + disk->directory, backend.status());
    return backend;
  }
  const auto replicate = [&](const auto& shared,
                             auto store) -> absl::StatusOr<std::unique_ptr<Backend>> {
    if (!store.ok()) return Within(shared.ToString(), store.status());
    return MakeReplica(
        loop, MakeThreadStrand(), *std::move(store),
        {absl::BytesToHexString(random.Bytes(7)), address, shared.ToString(), shared.timing});
  };
  if (const auto* redis = std::get_if<RedisUrl>(&url))
    return replicate(*redis, OpenRedisStore(*redis));
  if (const auto* postgres = std::get_if<PostgresUrl>(&url))
    return replicate(*postgres, OpenPostgresStore(*postgres));
  return OpenMemory(loop);
}

std::string HolderOf(const StoreUrl& url) {
  const auto* disk = std::get_if<DiskUrl>(&url);
  return disk == nullptr ? "" : HolderOfDisk(disk->directory);
}

}  // namespace gcs::storage
