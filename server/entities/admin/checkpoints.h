#pragma once

#include <functional>

#include "absl/status/statusor.h"
#include "gcs/v1/admin.pb.h"

namespace gcs::control {

// What writes a leader's checkpoints, as AdminService sees it. The interface keeps the blob stores
// out of the rules. Call it on the loop.
class Checkpoints {
 public:
  using Done = std::function<void(const absl::StatusOr<v1::Checkpoint>&)>;

  virtual ~Checkpoints() = default;

  // It will hold all that is applied by now. `done` runs on the loop, after this has returned.
  virtual void Create(Done done) = 0;
  virtual v1::CheckpointStatus status() const = 0;
};

}  // namespace gcs::control
