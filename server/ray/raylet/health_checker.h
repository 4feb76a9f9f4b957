#pragma once

#include <map>
#include <optional>
#include <string>

#include "server/ray/raylet/shared.h"

namespace gcs::ray {

// Asks each raylet whether it is well, and declares it dead after too many failures in a row.
class HealthChecker {
 public:
  explicit HealthChecker(const Shared& shared);

  // The raylet has shown by other means that it is well, which saves the next probe.
  void Hear(const std::string& node_id);

 private:
  struct Target {
    std::optional<Timer> timer;
    uint64_t failures = 0;
    bool was_heard = false;
  };

  void Probe(const std::string& node_id);
  void OnResult(const std::string& node_id, bool is_well);

  const Shared shared_;
  std::map<std::string, Target> targets_;
};

}  // namespace gcs::ray
