#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gcs/v1/admin.pb.h"
#include "server/engine/stats.h"
#include "server/http/loop_inspector.h"

namespace gcs::http {

// What the metrics and the status page tell of the server.
struct Report {
  using Counts = std::vector<std::pair<std::string, uint64_t>>;

  static absl::StatusOr<Report> Take(LoopInspector& inspector, const When& when = std::nullopt);

  v1::ServerStatus status;
  absl::Status readiness;
  absl::Time time;
  // Only the methods that have been called.
  std::map<std::string, control::CallTally> calls{};
  Histogram commit_microseconds{};
  Histogram commit_rows{};
  Histogram loop_lag_microseconds{};
  // Each by the name of its table.
  std::map<std::string, uint64_t> evicted{};
  std::map<std::string, Counts> states{};
  decltype(control::Stats::refusals) refusals{};
};

// What a probe asks of a server besides taking calls.
struct Demands {
  bool must_lead = false;
  // The id of a node that has to be alive.
  std::optional<std::string> live_node{};
};

// OK if calls that come here will be answered, by this server or through it, and the demands are
// met.
absl::Status CheckReady(LoopInspector& inspector, const Demands& demands);

}  // namespace gcs::http
