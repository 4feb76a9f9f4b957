#pragma once

#include <map>
#include <optional>
#include <string>

#include "server/ray/raylet/shared.h"

namespace gcs::ray {

// Asks each raylet whether it is well, and declares it dead after too many failures in a row.
class HealthChecker {
 public:
  explicit HealthChecker(const Shared& shared) : shared_(shared) {}

  // Begins to probe a raylet that has just appeared.
  void Watch(const std::string& node_id);

  // The raylet has shown by other means that it is well, which saves the next probe.
  void Hear(const std::string& node_id);

 private:
  void Probe(const std::string& node_id);
  void OnResult(const std::string& node_id, bool is_well);

  const Shared shared_;
};

}  // namespace gcs::ray
