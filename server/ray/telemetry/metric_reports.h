#pragma once

#include <map>
#include <string>
#include <vector>

#include "ray/metrics.pb.h"
#include "ray/reporter.pb.h"
#include "server/ray/convert/wire.h"

// The two formats in which Ray's metrics agent takes a report.
namespace gcs::ray {

using MetricLabels = std::map<std::string, std::string>;

struct Metric {
  std::string name;
  std::string help;
  // Otherwise it is a gauge.
  bool is_counter = false;
  // Each has labels of the same names.
  std::map<MetricLabels, double> samples{};
};

// The agent adds a counter's value to what it has.
opentelemetry::proto::collector::metrics::v1::ExportMetricsServiceRequest ToOpenTelemetry(
    const std::vector<Metric>& metrics);

// The agent takes a counter's value as its total.
wire::ReportOCMetricsRequest ToOpenCensus(const std::vector<Metric>& metrics);

}  // namespace gcs::ray
