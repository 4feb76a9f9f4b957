#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "base/async/strand.h"
#include "base/mutex.h"
#include "storage/redis/link.h"
#include "storage/store_url.h"

namespace gcs::storage {

// Keeps asking the URL's Sentinels for their primary, on a thread of its own. In a planned failover
// the old primary goes on taking writes for seconds, and only they know that those are in vain.
class RedisSentinels {
 public:
  // Blocks for the first answer.
  explicit RedisSentinels(RedisUrl url);
  ~RedisSentinels();

  // By the newest configuration that any of them has told of. An error only if none ever has.
  absl::StatusOr<HostPort> primary() const;

 private:
  struct Answer {
    uint64_t configuration = 0;
    HostPort primary;
  };

  void AskAll();
  absl::StatusOr<Answer> Ask(const HostPort& sentinel, std::optional<RedisLink>& link) const;

  const RedisUrl url_;
  std::vector<std::optional<RedisLink>> links_;
  std::atomic<bool> stopping_ = false;
  mutable Mutex mutex_;
  absl::StatusOr<HostPort> primary_ ABSL_GUARDED_BY(mutex_);
  uint64_t configuration_ = 0;
  absl::Duration confirmed_at_;
  std::unique_ptr<Strand> strand_ = MakeThreadStrand();
};

}  // namespace gcs::storage
