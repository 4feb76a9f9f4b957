#include "storage/replication/lease_length.h"

#include <algorithm>

namespace gcs::storage {
namespace {

// A lease must outlast the call that renewed it, a roll call, a pause and the next renewal.
constexpr int kFewestCallsPerLease = 4;
constexpr int kCallsPerLease = 6;
constexpr int kMostCallsPerLease = 12;
constexpr size_t kCallsBeforeShortening = 10;

}  // namespace

void LeaseLength::Note(absl::Duration took) {
  const absl::Duration twice = std::min(took, recent_.empty() ? absl::Duration() : recent_.back());
  recent_.push_back(took);
  if (recent_.size() > kCallsBeforeShortening) recent_.pop_front();
  const absl::Duration slowest = std::ranges::max(recent_);
  if (twice * kFewestCallsPerLease > wanted_) wanted_ = twice * kCallsPerLease;
  if (slowest * kMostCallsPerLease < wanted_) wanted_ = slowest * kCallsPerLease;
  // The store keeps milliseconds.
  wanted_ =
      absl::Trunc(std::max(timing_.lease, std::min(wanted_, timing_.grace)), absl::Milliseconds(1));
}

}  // namespace gcs::storage
