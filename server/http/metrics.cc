#include "server/http/metrics.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <cmath>
#include <ctime>
#include <fstream>

#include "absl/time/clock.h"
#include "base/version.h"
#include "server/http/report.h"

namespace gcs::http {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricType;
using Labels = std::vector<ClientMetric::Label>;

constexpr double kMicro = 1e6;

class Families {
 public:
  // Each of these three begins a family, which the samples that follow belong to.
  Families& Gauge(const char* name, const char* help) {
    return Begin(name, help, MetricType::Gauge);
  }
  Families& Counter(const char* name, const char* help) {
    return Begin(name, help, MetricType::Counter);
  }
  Families& Distribution(const char* name, const char* help) {
    return Begin(name, help, MetricType::Histogram);
  }

  template <typename Number>
  void Add(Number value, Labels labels = {}) {
    ClientMetric& sample = NewSample(std::move(labels));
    sample.gauge.value = sample.counter.value = static_cast<double>(value);
  }

  // So many of the histogram's numbers make one of the metric's unit.
  void Add(const Histogram& histogram, double per_unit, Labels labels = {}) {
    ClientMetric::Histogram& sample = NewSample(std::move(labels)).histogram;
    sample.sample_sum = static_cast<double>(histogram.sum) / per_unit;
    for (size_t i = 0; i < Histogram::kBuckets; ++i) {
      sample.sample_count += histogram.counts[i];
      const bool is_last = i + 1 == Histogram::kBuckets;
      const double bound = is_last ? HUGE_VAL : static_cast<double>(Histogram::Bound(i)) / per_unit;
      if (bound > 1e-5) sample.bucket.push_back({sample.sample_count, bound});
    }
  }

  std::string Render() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  Families& Begin(const char* name, const char* help, MetricType type) {
    families_.push_back({name, help, type, {}});
    return *this;
  }

  ClientMetric& NewSample(Labels labels) {
    ClientMetric& sample = families_.back().metric.emplace_back();
    sample.label = std::move(labels);
    return sample;
  }

  std::vector<prometheus::MetricFamily> families_;
};

void AddProcess(Families& out) {
  out.Gauge("gcs_build_info", "Always 1, with the version.").Add(1, {{"version", kVersion}});
  out.Counter("process_cpu_seconds_total", "User and system time.")
      .Add(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  double size = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  out.Gauge("process_resident_memory_bytes", "Resident memory.").Add(resident * getpagesize());
}

void AddCalls(const Report& report, Families& out) {
  out.Counter("gcs_requests_total", "Calls that have been answered, by their outcome.");
  for (const auto& [method, tally] : report.calls) {
    for (size_t code = 0; code < tally.by_code.size(); ++code) {
      if (tally.by_code[code] == 0) continue;
      const std::string name = absl::StatusCodeToString(static_cast<absl::StatusCode>(code));
      out.Add(tally.by_code[code], {{"method", method}, {"code", name}});
    }
  }
  out.Counter("gcs_refusals_total", "Calls that were refused for their token, rights or quota.");
  for (const auto& [who, count] : report.refusals)
    out.Add(count, {{"identity", who.first}, {"reason", who.second}});
  out.Distribution("gcs_request_duration_seconds", "From a call's arrival to its answer.");
  for (const auto& [method, tally] : report.calls) {
    out.Add(tally.microseconds, kMicro, {{"method", method}});
  }
  out.Distribution("gcs_loop_lag_seconds", "How long the leader works before it reads new calls.")
      .Add(report.loop_lag_microseconds, kMicro);
}

void AddStorage(const Report& report, Families& out) {
  const v1::ServerStatus& status = report.status;
  out.Gauge("gcs_revision", "The latest stored revision.").Add(status.revision());
  out.Gauge("gcs_storage_pending_bytes", "What is applied and not yet stored.")
      .Add(status.storage().pending_bytes());
  out.Distribution("gcs_commit_duration_seconds", "How long a group of writes takes to be stored.")
      .Add(report.commit_microseconds, kMicro);
  out.Distribution("gcs_commit_rows", "The rows in such a group.").Add(report.commit_rows, 1.0);
  out.Gauge("gcs_standbys", "The standbys that the leader knows of.").Add(status.standbys_size());
  out.Gauge("gcs_ray_heads", "Ray's active heads, which the leader knows of.")
      .Add(status.ray_heads().has_active() ? 1 : 0);
  out.Gauge("gcs_ray_spare_heads", "Ray's spare heads, which the leader knows of.")
      .Add(status.ray_heads().spares_size());
  if (!status.has_checkpoints()) return;
  const v1::CheckpointStatus& checkpoints = status.checkpoints();
  const int64_t age_ms = checkpoints.has_last()
                             ? checkpoints.age_ms()
                             : absl::ToUnixMillis(absl::Now()) - status.start_time_ms();
  out.Gauge("gcs_checkpoint_age_seconds",
            "Since the last checkpoint was current, or else since the start.")
      .Add(static_cast<double>(age_ms) / 1000);
  out.Gauge("gcs_checkpoint_failing", "Whether the last attempt has failed.")
      .Add(!checkpoints.problem().empty());
}

void AddHistory(const Report& report, Families& out) {
  if (!report.status.has_history()) return;
  const v1::HistoryStatus& history = report.status.history();
  out.Gauge("gcs_history_lag_seconds", "The age of the oldest change that is not archived.")
      .Add(static_cast<double>(history.lag_ms()) / 1000);
  out.Gauge("gcs_history_failing", "Whether the last attempt to write it has failed.")
      .Add(!history.problem().empty());
  out.Counter("gcs_history_gaps_total", "How often this leader has had to leave changes out.")
      .Add(history.gaps());
}

void AddTables(const Report& report, Families& out) {
  const v1::ServerStatus& status = report.status;
  out.Gauge("gcs_table_rows", "The rows of a table.");
  for (const auto& table : status.tables()) out.Add(table.rows(), {{"table", table.name()}});
  out.Gauge("gcs_table_bytes", "The size of its keys and values.");
  for (const auto& table : status.tables()) out.Add(table.bytes(), {{"table", table.name()}});
  out.Counter("gcs_table_evicted_rows_total", "Finished records that made way for newer ones.");
  for (const auto& [table, rows] : report.evicted) out.Add(rows, {{"table", table}});
  out.Gauge("gcs_entities", "Records by their state.");
  for (const auto& [table, counts] : report.states) {
    for (const auto& [state, count] : counts) out.Add(count, {{"table", table}, {"state", state}});
  }
  out.Gauge("gcs_memory_used_bytes", "What counts against the quota.").Add(status.memory_used());
  out.Gauge("gcs_memory_quota_bytes", "Past this no data is added.").Add(status.memory_quota());
  out.Gauge("gcs_pending_cleanups", "Cascades that are running.").Add(status.pending_cleanups());
  out.Gauge("gcs_subscribers", "Open subscriptions of gcs.v1.").Add(status.subscriber_count());
  out.Gauge("gcs_subscriber_lag_changes", "How far the slowest of them is behind.")
      .Add(status.subscribers().empty() ? 0 : status.subscribers(0).lag());
}

}  // namespace

std::string RenderMetrics(LoopInspector& inspector) {
  const absl::StatusOr<Report> report = Report::Take(inspector);
  Families out;
  AddProcess(out);
  out.Gauge("gcs_leader", "1 on the leader, and 0 on a standby.")
      .Add(report.ok() && report->status.role() == v1::ROLE_LEADER);
  out.Gauge("gcs_ready", "As /readyz.").Add(report.ok() && report->readiness.ok());
  out.Gauge("gcs_storage_healthy", "Whether it has its store, and that keeps up.")
      .Add(report.ok() && report->status.storage().healthy());
  if (report.ok()) {
    for (const auto add : {AddCalls, AddStorage, AddHistory, AddTables}) add(*report, out);
  }
  return out.Render();
}

}  // namespace gcs::http
