#pragma once

#include <utility>

#include "base/limits.h"

namespace gcs::control {

// Bounds the memory of the requests that the server holds, over all callers of both protocols.
// Requests that have to wait share kWaitingBytes. Those that can run at once pass through quickly,
// so they may go beyond that while storage keeps up. It belongs to the loop.
class RequestBudget {
 public:
  static constexpr size_t kWaitingBytes = 64 * kMiB;
  static constexpr size_t kTotalBytes = 2048 * kMiB;

  // Counts a request's bytes while it exists.
  class Charge {
   public:
    Charge() = default;
    Charge(RequestBudget& budget, size_t bytes) : budget_(&budget), bytes_(bytes) {
      budget.used_ += bytes;
    }
    Charge(Charge&& other) noexcept
        : budget_(std::exchange(other.budget_, nullptr)), bytes_(other.bytes_) {}
    Charge& operator=(Charge other) noexcept {
      std::swap(budget_, other.budget_);
      std::swap(bytes_, other.bytes_);
      return *this;
    }
    ~Charge() {
      if (budget_ != nullptr) budget_->used_ -= bytes_;
    }

   private:
    RequestBudget* budget_ = nullptr;
    size_t bytes_ = 0;
  };

  size_t used() const { return used_; }
  bool LetsWait(size_t more_bytes = 0) const { return used_ + more_bytes <= kWaitingBytes; }
  bool LetsRun(size_t more_bytes) const { return used_ + more_bytes <= kTotalBytes; }

 private:
  size_t used_ = 0;
};

}  // namespace gcs::control
