#include "server/ray/telemetry/metrics_reporter.h"

#include "server/ray/raylet/head_agent.h"
#include "server/ray/telemetry/metric_reports.h"

namespace gcs::ray {

MetricsReporter::MetricsReporter(const ServerMetrics& server, Executor& background)
    : shared_(server.shared),
      background_(background),
      server_(server),
      report_(shared_.loop, [this] { Report(); }) {}

void MetricsReporter::OnNodeAppeared(const v1::Node& node) {
  if (!shared_.settings.config.collect_metrics) return;
  const std::optional<HostPort> agent = HeadAgentOn(shared_.settings, node);
  if (!agent) return;
  agent_.set_node_id(node.id());
  // To Peers, anything on a node but its raylet is a worker.
  agent_.set_worker_id("metrics agent");
  agent_.set_host(agent->host);
  agent_.set_port(agent->port);
  if (!std::exchange(is_reporting_, true))
    report_.FireWithin(shared_.settings.config.report_period / 2);
}

void MetricsReporter::Report() {
  background_.Post([&loop = shared_.loop, views = shared_.durable.views(),
                    now_ms = absl::ToUnixMillis(shared_.loop.Now()),
                    send = guard_.Wrap(std::bind_front(&MetricsReporter::Send, this))] {
    Metrics gauges;
    RecordMetrics::AddGauges(views, now_ms, gauges);
    loop.Post([send, gauges = std::move(gauges)]() mutable { send(std::move(gauges)); });
  });
}

void MetricsReporter::Send(Metrics metrics) {
  RecordMetrics::AddZeroes(reported_, metrics);
  records_.AddTotals(shared_.settings.release, metrics);
  server_.AddTo(metrics);
  const auto send = [&](const auto& request) {
    shared_.peers.Tell(
        agent_, request, {.timeout = absl::Seconds(10), .insist = false},
        [this, metrics = std::move(metrics)](const absl::Status& status) mutable {
          // An agent that is late still counts the report, and would be later with a larger one.
          if (status.ok() || absl::IsDeadlineExceeded(status)) reported_ = std::move(metrics);
          report_.FireWithin(std::max(shared_.settings.config.report_period, absl::Seconds(0.1)));
        });
  };
  const MetricLabels common = {{"Component", "gcs_server"},
                               {"NodeAddress", agent_.host()},
                               {"SessionName", shared_.settings.session_name},
                               {"Version", shared_.settings.release.text()},
                               {"WorkerId", ""}};
  shared_.settings.config.open_telemetry ? send(ToOpenTelemetry(metrics.Since(reported_), common))
                                         : send(ToOpenCensus(metrics, common));
}

}  // namespace gcs::ray
