#pragma once

#include "ray/metrics.pb.h"
#include "ray/reporter.pb.h"
#include "server/ray/convert/wire.h"
#include "server/ray/telemetry/metrics.h"

// The two formats in which Ray's metrics agent takes a report.
namespace gcs::ray {

// Both give each sample the `common` labels too.

// The agent adds counters and histograms to what it has.
opentelemetry::proto::collector::metrics::v1::ExportMetricsServiceRequest ToOpenTelemetry(
    const Metrics& metrics, const MetricLabels& common);

// The agent takes them as totals.
wire::ReportOCMetricsRequest ToOpenCensus(const Metrics& metrics, const MetricLabels& common);

}  // namespace gcs::ray
