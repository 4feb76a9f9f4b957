#include "server/ray/telemetry/server_metrics.h"

#include <numeric>

#include "base/async/loop_monitor.h"
#include "server/ray/transport/unary.h"

namespace gcs::ray {
namespace {

using enum MetricType::Kind;

constexpr MetricType kNew{"grpc_server_req_new", "Calls that have come.", kCounter};
constexpr MetricType kHandling{"grpc_server_req_handling", "Calls that were taken up.", kCounter};
constexpr MetricType kFinished{"grpc_server_req_finished", "Calls that have ended.", kCounter};
constexpr MetricType kSucceeded{"grpc_server_req_succeeded", "Calls that were answered.", kCounter};
constexpr MetricType kFailed{"grpc_server_req_failed", "Calls that ended unanswered.", kCounter};
constexpr MetricType kCallTime{"grpc_server_req_process_time_ms",
                               "From a call's arrival to its answer.", kHistogram};
constexpr MetricType kPeerFailures{"grpc_client_req_failed",
                                   "Calls to raylets and workers that have failed.", kCounter};
constexpr MetricType kProbeTime{"health_check_rpc_latency_ms",
                                "How long a raylet takes to answer a probe.", kHistogram, 1};
constexpr MetricType kCommitTime{"gcs_storage_operation_latency_ms",
                                 "How long a group of writes takes to be stored.", kHistogram};
constexpr MetricType kCommits{"gcs_storage_operation_count", "Groups of writes stored.", kCounter};
constexpr MetricType kLag{"io_context_event_loop_lag_ms",
                          "The longest that the loop has worked between reading calls."};
constexpr MetricType kReported{"gcs_task_manager_task_events_reported", "Task events received."};
constexpr MetricType kStored{"gcs_task_manager_task_events_stored", "Task attempts that are kept."};
constexpr MetricType kDropped{"gcs_task_manager_task_events_dropped",
                              "Task events that were lost."};
constexpr MetricType kExportsDropped{"ray_event_recorder_dropped_events",
                                     "Export events that were dropped."};

template <typename Counts>
double Sum(const Counts& counts) {
  return std::accumulate(counts.begin(), counts.end(), 0.0);
}

MetricLabels LabelsOf(const google::protobuf::MethodDescriptor& method, const char* side) {
  return {{"Method", absl::StrCat(method.service()->name(), ".", side, ".", method.name())}};
}

void AddCalls(const control::Stats& stats, Metrics& metrics) {
  using enum absl::StatusCode;
  for (const google::protobuf::MethodDescriptor* method : UnaryMethods()) {
    const control::CallTally& tally = stats.calls.at(method->full_name());
    if (tally.arrived == 0) continue;
    const MetricLabels labels = LabelsOf(*method, "grpc_server");
    // Any other code travels within a reply.
    double failed = 0;
    for (const absl::StatusCode code : {kCancelled, kUnavailable, kDeadlineExceeded})
      failed += static_cast<double>(tally.by_code[static_cast<size_t>(code)]);
    metrics.Add(kNew, labels, static_cast<double>(tally.arrived));
    metrics.Add(kHandling, labels, static_cast<double>(tally.arrived));
    metrics.Add(kFinished, labels, Sum(tally.by_code));
    metrics.Add(kSucceeded, labels, Sum(tally.by_code) - failed);
    metrics.Add(kFailed, labels, failed);
    metrics.Add(kCallTime, labels, tally.microseconds);
  }
}

// In milliseconds, rounded up to the end of its bucket.
double LongestSince(const Histogram& earlier, const Histogram& microseconds) {
  size_t bucket = Histogram::kBuckets - 1;
  while (bucket > 0 && microseconds.counts[bucket] == earlier.counts[bucket]) --bucket;
  return static_cast<double>(Histogram::Bound(bucket)) / 1000;
}

}  // namespace

void ServerMetrics::AddTo(Metrics& metrics) {
  AddCalls(stats, metrics);
  for (const auto& [method, count] : shared.peers.failures())
    metrics.Add(kPeerFailures, LabelsOf(*method, "grpc_client"), static_cast<double>(count));
  metrics.Add(kProbeTime, {}, health.probe_microseconds());

  const Histogram& commits = shared.role.committer.round_microseconds();
  metrics.Add(kCommitTime, {{"Operation", "Put"}}, commits);
  metrics.Add(kCommits, {{"Operation", "Put"}}, Sum(commits.counts));
  const Histogram lag = LoopMonitor::Lag();
  metrics.Add(kLag, {{"Name", "gcs_server_main_io_context"}},
              LongestSince(std::exchange(earlier_lag, lag), lag));

  const TaskEventService::Loss loss = task_events.LossOf("");
  metrics.Add(kReported, {}, static_cast<double>(task_events.reported()));
  metrics.Add(kStored, {}, static_cast<double>(task_events.stored()));
  metrics.Add(kDropped, {{"Type", "STATUS_EVENT"}}, static_cast<double>(loss.attempts));
  metrics.Add(kDropped, {{"Type", "PROFILE_EVENT"}}, static_cast<double>(loss.spans));
  if (export_events.dropped() > 0)
    metrics.Add(kExportsDropped, {{"Source", "gcs"}}, static_cast<double>(export_events.dropped()));
}

}  // namespace gcs::ray
