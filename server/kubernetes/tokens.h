#pragma once

#include <functional>

#include "absl/container/flat_hash_map.h"
#include "base/async/event_loop.h"
#include "base/mutex.h"
#include "server/kubernetes/api_server.h"
#include "server/transport/token_authority.h"

namespace gcs::kubernetes {

// Tokens that Kubernetes judges. A good one is remembered for five minutes from its last review,
// and a refused one not at all.
class Tokens final : public rpc::TokenAuthority {
 public:
  static constexpr absl::Duration kKept = absl::Minutes(5);
  static constexpr absl::Duration kDueAfter = absl::Minutes(4);
  static constexpr size_t kMaxKept = 100'000;

  // Any thread may call them.
  struct Sources {
    // As ApiServer::Review.
    std::function<absl::Status(absl::string_view token)> review;
    std::function<absl::StatusOr<std::string>()> read_own_token;
    std::function<absl::Duration()> clock = MonotonicNow;
  };

  // For this pod, by its variables and the files under `secrets`, which is usually
  // /var/run/secrets. An error names what is missing.
  static absl::StatusOr<std::shared_ptr<Tokens>> OfPod(const Cluster& cluster,
                                                       const std::string& secrets);
  explicit Tokens(Sources sources) : sources_(std::move(sources)) {}

  Memory Recall(absl::string_view authorization) override;
  absl::Status Review(absl::string_view authorization) override;
  std::string OwnToken() override;

 private:
  struct Good {
    absl::Duration expiry;
    absl::Duration due;
  };

  void Remember(const std::string& digest, absl::Duration reviewed_at);

  const Sources sources_;
  Mutex mutex_;
  // By their digests, so that the time of a search tells nothing of them.
  absl::flat_hash_map<std::string, Good> good_ ABSL_GUARDED_BY(mutex_);
  absl::Duration next_sweep_ ABSL_GUARDED_BY(mutex_);

  Mutex own_mutex_;
  std::string own_token_ ABSL_GUARDED_BY(own_mutex_);
  absl::Duration own_token_read_at_ ABSL_GUARDED_BY(own_mutex_) = -absl::InfiniteDuration();
};

}  // namespace gcs::kubernetes
