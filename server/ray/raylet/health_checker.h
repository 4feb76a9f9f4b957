#pragma once

#include <map>
#include <optional>
#include <string>

#include "server/ray/raylet/shared.h"

namespace gcs::ray {

// The failure detector for raylets, which send no heartbeats. It probes each, and declares it dead
// after too many failures in a row. A probe that this server has held up does not count. It belongs
// to the loop.
class HealthChecker {
 public:
  explicit HealthChecker(const Shared& shared) : shared_(shared) {}

  // Begins to probe a raylet that has just appeared.
  void Watch(const std::string& node_id);

  // The raylet has shown by other means that it is well, which saves the next probe.
  void Hear(const std::string& node_id);

  const Histogram& probe_microseconds() const { return probe_microseconds_; }

 private:
  void Probe(const std::string& node_id);
  void OnResult(const std::string& node_id, bool is_well);

  const Shared shared_;
  Histogram probe_microseconds_;
};

}  // namespace gcs::ray
