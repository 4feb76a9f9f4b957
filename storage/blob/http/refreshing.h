#pragma once

#include <algorithm>
#include <functional>
#include <optional>

#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "storage/blob/options.h"

namespace gcs::blob {

// Credentials, which have an `expiry`, and are fetched anew well before it. Any thread may use it.
template <typename Credentials>
class Refreshing {
 public:
  Refreshing(const Options& options, std::function<absl::StatusOr<Credentials>()> fetch)
      : options_(options), fetch_(std::move(fetch)) {}

  absl::StatusOr<Credentials> Get() {
    const Lock lock(mutex_);
    const absl::Time now = options_.now();
    if (held_ && now < refresh_at_) return *held_;
    absl::StatusOr<Credentials> fetched = fetch_();
    if (fetched.ok()) {
      held_ = *fetched;
      const absl::Duration life = held_->expiry - now;
      refresh_at_ = now + std::min(kLongestUse, life - std::min(kMargin, life / 2));
    } else if (held_ && now < held_->expiry) {
      refresh_at_ = std::min(now + kRetryAfter, held_->expiry);
      return *held_;
    }
    return fetched;
  }

  // The server has refused them.
  void Forget() {
    const Lock lock(mutex_);
    held_.reset();
  }

 private:
  static constexpr absl::Duration kMargin = absl::Minutes(5);
  static constexpr absl::Duration kRetryAfter = absl::Seconds(10);
  // Keys in a file have no expiry, and are rotated all the same.
  static constexpr absl::Duration kLongestUse = absl::Hours(1);

  const Options& options_;
  const std::function<absl::StatusOr<Credentials>()> fetch_;
  Mutex mutex_;
  std::optional<Credentials> held_ ABSL_GUARDED_BY(mutex_);
  absl::Time refresh_at_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gcs::blob
