#pragma once

#include "proto/ray_release.h"
#include "server/engine/record_events.h"
#include "server/ray/telemetry/metrics.h"

namespace gcs::ray {

// The metrics of Ray's nodes, workers, actors, groups and jobs.
class RecordMetrics {
 public:
  // Counts the records that are kept. It reads them all, on any thread.
  static void AddGauges(const state::Views& views, int64_t now_ms, Metrics& metrics);
  // The agent would go on showing a count of those that is no longer mentioned.
  static void AddZeroes(const Metrics& earlier, Metrics& metrics);

  // These count what happens, on the loop.
  void OnNodeEnded() { ++dead_nodes_; }
  void OnWorkerEnded(const v1::Worker& worker);
  void OnActor(const control::ActorEvent& actor);
  void OnGroup(const control::GroupEvent& group);
  void OnJobFinished() { ++finished_jobs_; }
  void AddTotals(const RayRelease& release, Metrics& metrics) const;

 private:
  double dead_nodes_ = 0;
  double failed_workers_ = 0;
  double finished_jobs_ = 0;
  // In microseconds.
  Histogram actor_placement_;
  Histogram group_creation_;
  Histogram group_scheduling_;
};

}  // namespace gcs::ray
