#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/histogram.h"

namespace gcs::ray {

using MetricLabels = std::map<std::string, std::string>;

// One of the metrics of Ray's own server, by its name there.
struct MetricType {
  enum Kind { kGauge, kCounter, kHistogram };

  const char* name;
  const char* help;
  Kind kind = kGauge;
  // A histogram's buckets end at this many units and at each tenfold, up to 10,000.
  double first_bound = 0.1;
  double microseconds_per_unit = 1000;

  std::vector<double> Bounds() const;
  bool operator<(const MetricType& other) const;
};

struct Sample {
  // For a histogram, the sum.
  double value = 0;
  // One more than the bounds.
  std::vector<uint64_t> buckets{};
};

// Counters and histograms are totals since the server came to lead. All samples of one metric have
// labels of the same names.
class Metrics : public std::map<MetricType, std::map<MetricLabels, Sample>> {
 public:
  void Add(const MetricType& type, const MetricLabels& labels, double value) {
    (*this)[type][labels].value += value;
  }
  // The bounds differ from ours, so each of our buckets is counted where its middle falls.
  void Add(const MetricType& type, const MetricLabels& labels, const Histogram& microseconds);

  // With counters and histograms reduced to what they have gained.
  Metrics Since(const Metrics& earlier) const;
};

}  // namespace gcs::ray
