#include "server/ray/telemetry/metric_reports.h"

namespace gcs::ray {

namespace census = opencensus::proto::metrics::v1;
namespace otlp = opentelemetry::proto::collector::metrics::v1;

otlp::ExportMetricsServiceRequest ToOpenTelemetry(const std::vector<Metric>& metrics) {
  otlp::ExportMetricsServiceRequest request;
  otlp::ScopeMetrics& scope = *request.add_resource_metrics()->add_scope_metrics();
  for (const Metric& metric : metrics) {
    otlp::Metric& out = *scope.add_metrics();
    out.set_name(metric.name);
    out.set_description(metric.help);
    if (metric.is_counter) out.mutable_sum()->set_is_monotonic(true);
    for (const auto& [labels, value] : metric.samples) {
      otlp::NumberDataPoint& point = metric.is_counter ? *out.mutable_sum()->add_data_points()
                                                       : *out.mutable_gauge()->add_data_points();
      point.set_as_double(value);
      for (const auto& [key, text] : labels) {
        otlp::KeyValue& attribute = *point.add_attributes();
        attribute.set_key(key);
        attribute.mutable_value()->set_string_value(text);
      }
    }
  }
  return request;
}

wire::ReportOCMetricsRequest ToOpenCensus(const std::vector<Metric>& metrics) {
  wire::ReportOCMetricsRequest request;
  request.set_worker_id(OrNil(kWorkerId, ""));
  for (const Metric& metric : metrics) {
    // The agent keeps the label names of a metric's first report.
    if (metric.samples.empty()) continue;
    census::Metric& out = *request.add_metrics();
    census::MetricDescriptor& descriptor = *out.mutable_metric_descriptor();
    descriptor.set_name(metric.name);
    descriptor.set_description(metric.help);
    descriptor.set_type(metric.is_counter ? census::MetricDescriptor::CUMULATIVE_INT64
                                          : census::MetricDescriptor::GAUGE_DOUBLE);
    for (const auto& [key, text] : metric.samples.begin()->first)
      descriptor.add_label_keys()->set_key(key);
    for (const auto& [labels, value] : metric.samples) {
      census::TimeSeries& series = *out.add_timeseries();
      for (const auto& [key, text] : labels) series.add_label_values()->set_value(text);
      census::Point& point = *series.add_points();
      metric.is_counter ? point.set_int64_value(static_cast<int64_t>(value))
                        : point.set_double_value(value);
    }
  }
  return request;
}

}  // namespace gcs::ray
