#include "server/ray/telemetry/metrics.h"

#include <cstring>

namespace gcs::ray {

std::vector<double> MetricType::Bounds() const {
  std::vector<double> bounds = {0.1, 1, 10, 100, 1'000, 10'000};
  std::erase_if(bounds, [&](double bound) { return bound < first_bound; });
  return bounds;
}

bool MetricType::operator<(const MetricType& other) const {
  return std::strcmp(name, other.name) < 0;
}

void Metrics::Add(const MetricType& type, const MetricLabels& labels,
                  const Histogram& microseconds) {
  if (microseconds.counts == Histogram().counts) return;
  const std::vector<double> bounds = type.Bounds();
  Sample& sample = (*this)[type][labels];
  sample.value += static_cast<double>(microseconds.sum) / type.microseconds_per_unit;
  sample.buckets.resize(bounds.size() + 1);
  for (size_t ours = 0; ours < Histogram::kBuckets; ++ours) {
    const double middle =
        0.75 * static_cast<double>(Histogram::Bound(ours)) / type.microseconds_per_unit;
    sample.buckets[std::ranges::lower_bound(bounds, middle) - bounds.begin()] +=
        microseconds.counts[ours];
  }
}

Metrics Metrics::Since(const Metrics& earlier) const {
  Metrics gains = *this;
  for (const auto& [type, samples] : earlier) {
    if (type.kind == MetricType::kGauge) continue;
    for (const auto& [labels, old] : samples) {
      Sample& gain = gains.at(type).at(labels);
      gain.value -= old.value;
      for (size_t i = 0; i < old.buckets.size(); ++i) gain.buckets[i] -= old.buckets[i];
    }
  }
  return gains;
}

}  // namespace gcs::ray
