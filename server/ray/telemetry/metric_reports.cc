#include "server/ray/telemetry/metric_reports.h"

#include <algorithm>
#include <numeric>

namespace gcs::ray {
namespace {

namespace census = opencensus::proto::metrics::v1;
namespace otlp = opentelemetry::proto::collector::metrics::v1;

// With OpenCensus the agent matches labels by their position, also with those that raylets and
// workers give a metric of the same name. So these come first, in Ray's order.
constexpr absl::string_view kLabelOrder[] = {"Component",   "WorkerId",    "Version",
                                             "NodeAddress", "SessionName", "State",
                                             "Name",        "Source",      "JobId"};

std::vector<std::pair<std::string, std::string>> Join(const MetricLabels& own,
                                                      const MetricLabels& common) {
  std::vector<std::pair<std::string, std::string>> labels(common.begin(), common.end());
  labels.insert(labels.end(), own.begin(), own.end());
  std::ranges::sort(labels, {}, [](const auto& label) {
    return std::pair(std::ranges::find(kLabelOrder, label.first), absl::string_view(label.first));
  });
  return labels;
}

uint64_t CountOf(const Sample& sample) {
  return std::accumulate(sample.buckets.begin(), sample.buckets.end(), uint64_t{0});
}

// Returns the point's attributes.
auto& AddPoint(const MetricType& type, const Sample& sample, otlp::Metric& out) {
  if (type.kind == MetricType::kHistogram) {
    otlp::HistogramDataPoint& point = *out.mutable_histogram()->add_data_points();
    point.set_count(CountOf(sample));
    point.set_sum(sample.value);
    point.mutable_bucket_counts()->Add(sample.buckets.begin(), sample.buckets.end());
    for (const double bound : type.Bounds()) point.add_explicit_bounds(bound);
    return *point.mutable_attributes();
  }
  const bool is_counter = type.kind == MetricType::kCounter;
  if (is_counter) out.mutable_sum()->set_is_monotonic(true);
  otlp::NumberDataPoint& point =
      is_counter ? *out.mutable_sum()->add_data_points() : *out.mutable_gauge()->add_data_points();
  point.set_as_double(sample.value);
  return *point.mutable_attributes();
}

void Fill(const MetricType& type, const Sample& sample, census::Point& point) {
  if (type.kind == MetricType::kGauge) return point.set_double_value(sample.value);
  if (type.kind == MetricType::kCounter)
    return point.set_int64_value(static_cast<int64_t>(sample.value));
  census::DistributionValue& out = *point.mutable_distribution_value();
  out.set_count(static_cast<int64_t>(CountOf(sample)));
  out.set_sum(sample.value);
  for (const double bound : type.Bounds())
    out.mutable_bucket_options()->mutable_explicit_()->add_bounds(bound);
  for (const uint64_t count : sample.buckets)
    out.add_buckets()->set_count(static_cast<int64_t>(count));
}

}  // namespace

otlp::ExportMetricsServiceRequest ToOpenTelemetry(const Metrics& metrics,
                                                  const MetricLabels& common) {
  otlp::ExportMetricsServiceRequest request;
  otlp::ScopeMetrics& scope = *request.add_resource_metrics()->add_scope_metrics();
  for (const auto& [type, samples] : metrics) {
    otlp::Metric& out = *scope.add_metrics();
    out.set_name(type.name);
    out.set_description(type.help);
    for (const auto& [labels, sample] : samples) {
      auto& attributes = AddPoint(type, sample, out);
      for (const auto& [key, text] : Join(labels, common)) {
        otlp::KeyValue& attribute = *attributes.Add();
        attribute.set_key(key);
        attribute.mutable_value()->set_string_value(text);
      }
    }
  }
  return request;
}

wire::ReportOCMetricsRequest ToOpenCensus(const Metrics& metrics, const MetricLabels& common) {
  using Descriptor = census::MetricDescriptor;
  wire::ReportOCMetricsRequest request;
  request.set_worker_id(OrNil(kWorkerId, ""));
  for (const auto& [type, samples] : metrics) {
    census::Metric& out = *request.add_metrics();
    Descriptor& descriptor = *out.mutable_metric_descriptor();
    descriptor.set_name(type.name);
    descriptor.set_description(type.help);
    descriptor.set_type(type.kind == MetricType::kGauge     ? Descriptor::GAUGE_DOUBLE
                        : type.kind == MetricType::kCounter ? Descriptor::CUMULATIVE_INT64
                                                            : Descriptor::CUMULATIVE_DISTRIBUTION);
    for (const auto& [key, text] : Join(samples.begin()->first, common))
      descriptor.add_label_keys()->set_key(key);
    for (const auto& [labels, sample] : samples) {
      census::TimeSeries& series = *out.add_timeseries();
      for (const auto& [key, text] : Join(labels, common))
        series.add_label_values()->set_value(text);
      Fill(type, sample, *series.add_points());
    }
  }
  return request;
}

}  // namespace gcs::ray
