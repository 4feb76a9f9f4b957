#include "server/ray/telemetry/gauges.h"

#include "proto/enums.h"
#include "server/ray/convert/nodes.h"
#include "server/ray/convert/records.h"
#include "server/ray/telemetry/metric_reports.h"
#include "server/schema/actors.h"
#include "server/schema/groups.h"
#include "server/schema/jobs.h"

namespace gcs::ray {
namespace {

constexpr char kFinishedJobs[] = "finished_jobs";

const char* HelpFor(const std::string& metric) {
  if (metric == "actors") return "Actors by their state.";
  if (metric == "placement_groups") return "Placement groups by their state.";
  if (metric == "job_duration_s") return "How long a job has run, in seconds.";
  return metric == kFinishedJobs ? "Jobs that have finished." : "Jobs that are running.";
}

template <typename Table, typename Visit>
void ForEachOfRay(const state::Views& views, const Table& table, Visit visit) {
  typename Table::Record record;
  views[table].Scan(OfRay(table), "", [&](const state::Row& row, absl::string_view /*position*/) {
    Table::Decode(row, record);
    visit(record);
    return true;
  });
}

}  // namespace

Gauges::Gauges(const Shared& shared, Executor& background)
    : shared_(shared), background_(background), report_(shared.loop, [this] { Report(); }) {}

void Gauges::OnNodeAppeared(const v1::Node& record) {
  if (!shared_.settings.config.collect_metrics) return;
  const wire::GcsNodeInfo node = ToRay(record);
  const int port = shared_.settings.release.Has(RayTrait::kAgentPortInNodeRecord)
                       ? node.metrics_agent_port()
                       : shared_.settings.metrics_agent_port;
  if (!node.is_head_node() || port <= 0) return;
  agent_.set_node_id(node.node_id());
  // To Peers, anything on a node but its raylet is a worker.
  agent_.set_worker_id("metrics agent");
  agent_.set_host(node.node_manager_address());
  agent_.set_port(port);
  report_.FireWithin(shared_.settings.config.report_period / 2);
}

Gauges::Readings Gauges::Read(const state::Views& views, int64_t now_ms) {
  Readings readings;
  std::map<std::tuple<int, std::string, std::string>, double> actors;
  ForEachOfRay(views, control::kActors, [&](const v1::Actor& actor) {
    ++actors[{actor.state(), actor.class_name(), actor.job_id()}];
  });
  for (const auto& [kind, count] : actors) {
    const auto& [state, name, job_id] = kind;
    readings["actors"][{{"State", ShortName(v1::ActorState_descriptor(), state)},
                        {"Name", name},
                        {"JobId", Hex(job_id)},
                        {"Source", "gcs"}}] = count;
  }
  ForEachOfRay(views, control::kGroups, [&](const v1::PlacementGroup& group) {
    const std::string state = ShortName(v1::PlacementGroupState_descriptor(), group.state());
    ++readings["placement_groups"][{{"State", state}, {"Source", "gcs"}}];
  });
  double& running = readings["running_jobs"][{}];
  ForEachOfRay(views, control::kJobs, [&](const v1::Job& job) {
    if (job.state() != v1::JOB_STATE_RUNNING) return;
    ++running;
    readings["job_duration_s"][{{"JobId", Hex(job.id())}}] =
        static_cast<double>(now_ms - job.start_time_ms()) / 1000;
  });
  return readings;
}

void Gauges::Report() {
  background_.Post([&loop = shared_.loop, views = shared_.durable.views(),
                    now_ms = absl::ToUnixMillis(shared_.loop.Now()),
                    send = guard_.Wrap(std::bind_front(&Gauges::Send, this))] {
    loop.Post([send, readings = Read(views, now_ms)]() mutable { send(std::move(readings)); });
  });
}

void Gauges::Send(Readings readings) {
  // The agent would go on showing a count that is no longer mentioned.
  Readings earlier = std::exchange(sent_, readings);
  for (const char* metric : {"actors", "placement_groups"}) {
    for (const auto& [labels, count] : earlier[metric]) readings[metric].emplace(labels, 0);
  }
  const bool is_open_telemetry = shared_.settings.config.open_telemetry;
  readings[kFinishedJobs][{}] =
      static_cast<double>(jobs_finished_ - (is_open_telemetry ? jobs_reported_ : 0));

  const Labels common = {{"Component", "gcs_server"},
                         {"NodeAddress", agent_.host()},
                         {"SessionName", shared_.settings.session_name},
                         {"Version", shared_.settings.release.text()},
                         {"WorkerId", ""}};
  std::vector<Metric> metrics;
  for (const auto& [name, values] : readings) {
    Metric& metric = metrics.emplace_back(Metric{name, HelpFor(name), name == kFinishedJobs});
    for (const auto& [own, value] : values) {
      Labels labels = common;
      labels.insert(own.begin(), own.end());
      metric.samples[labels] = value;
    }
  }
  const auto send = [this](const auto& request) {
    shared_.peers.Tell(
        agent_, request, {.timeout = absl::Seconds(10), .insist = false},
        [this, told = jobs_finished_](const absl::Status& status) {
          if (status.ok()) jobs_reported_ = std::max(jobs_reported_, told);
          report_.FireWithin(std::max(shared_.settings.config.report_period, absl::Seconds(0.1)));
        });
  };
  is_open_telemetry ? send(ToOpenTelemetry(metrics)) : send(ToOpenCensus(metrics));
}

}  // namespace gcs::ray
