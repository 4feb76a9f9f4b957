#pragma once

#include "server/engine/stats.h"
#include "server/ray/events/export_events.h"
#include "server/ray/raylet/health_checker.h"
#include "server/ray/telemetry/metrics.h"
#include "server/ray/telemetry/task_events.h"

namespace gcs::ray {

// The metrics of the server's own work: its calls, its storage, its loop and its buffers. It
// belongs to the loop.
struct ServerMetrics {
  void AddTo(Metrics& metrics);

  const Shared shared;
  const control::Stats& stats;
  const HealthChecker& health;
  const TaskEventService& task_events;
  const ExportEvents& export_events;
  Histogram earlier_lag{};
};

}  // namespace gcs::ray
