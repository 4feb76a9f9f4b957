#pragma once

#include "server/ray/telemetry/record_metrics.h"
#include "server/ray/telemetry/server_metrics.h"

namespace gcs::ray {

// Gives the head node's agent the metrics of Ray's own server that have a counterpart here. It
// belongs to the loop, and has one report under way at a time.
class MetricsReporter {
 public:
  // `background` counts the records.
  MetricsReporter(const ServerMetrics& server, Executor& background);

  // Begins to report if the node is a head with an agent.
  void OnNodeAppeared(const v1::Node& node);

  RecordMetrics& records() { return records_; }

 private:
  void Report();
  void Send(Metrics metrics);

  const Shared shared_;
  Executor& background_;
  ServerMetrics server_;
  RecordMetrics records_;
  v1::Address agent_;  // Without a port until a head node has one.
  bool is_reporting_ = false;
  // The last report that an agent has taken.
  Metrics reported_;
  Timer report_;
  WeakCallbackGuard guard_;
};

}  // namespace gcs::ray
