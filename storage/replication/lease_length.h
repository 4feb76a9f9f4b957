#pragma once

#include <deque>

#include "absl/time/time.h"
#include "storage/timing.h"

namespace gcs::storage {

// Chooses a leader's lease from how long its calls to the store take. A lease that is not several
// times as long would lapse between renewals, and the server would answer nothing meanwhile. One
// slow call does not lengthen it, since that would delay a takeover. It never exceeds the grace,
// which is all that others wait if the store forgets how long it was.
class LeaseLength {
 public:
  explicit LeaseLength(Timing timing) : timing_(timing), wanted_(timing.lease) {}

  // Notes a call that has succeeded.
  void Note(absl::Duration took);

  absl::Duration wanted() const { return wanted_; }

 private:
  const Timing timing_;
  absl::Duration wanted_;
  std::deque<absl::Duration> recent_;
};

}  // namespace gcs::storage
