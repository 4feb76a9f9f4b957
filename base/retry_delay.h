#pragma once

#include <algorithm>

#include "absl/time/time.h"

namespace gcs {

// Exponential back-off: the pauses between the tries of one piece of work.
class RetryDelay {
 public:
  // `most` does not shorten a longer `first`.
  RetryDelay(absl::Duration first, absl::Duration most, double growth)
      : first_(first), most_(std::max(first, most)), growth_(growth) {}

  absl::Duration Next() {
    has_begun_ = true;
    return last_ = std::clamp(last_ * growth_, first_, most_);
  }
  bool has_begun() const { return has_begun_; }

 private:
  absl::Duration first_;
  absl::Duration most_;
  double growth_;
  absl::Duration last_;
  bool has_begun_ = false;
};

}  // namespace gcs
