#pragma once

#include <memory>

#include "absl/time/time.h"
#include "base/executor.h"

namespace gcs {

// Somewhere for blocking code to run, with the clock that it waits on. It is a thread, except in
// the simulation.
class Strand {
 public:
  // Waits for the body to return.
  virtual ~Strand() = default;

  // Call it at most once.
  virtual void Start(Work body) = 0;
  // For the body. Returns early after a Wake, also one that came since the last Pause.
  virtual void Pause(absl::Duration duration) = 0;

  // Any thread may call these two. The clock never jumps.
  virtual void Wake() = 0;
  virtual absl::Duration Now() const = 0;
};

// On its thread, a write to a closed socket fails instead of ending the process.
std::unique_ptr<Strand> MakeThreadStrand();

}  // namespace gcs
