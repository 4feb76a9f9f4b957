#pragma once

#include "base/async/sliced_task.h"
#include "gcs/v1/node.pb.h"
#include "server/ray/raylet/shared.h"

namespace gcs::ray {

// Asks each raylet, again and again, what work is waiting there, which the autoscaler needs to
// know. It goes round them evenly, once in Ray's period or else as fast as its share of the
// network's threads allows. It belongs to the loop, and has one call at a time open to each.
class ResourceLoadPoller {
 public:
  // For each of those threads.
  static constexpr int kMostCallsASecond = 1000;

  explicit ResourceLoadPoller(const Shared& shared);

  // Begins to ask a raylet that has just appeared. Until its first answer, it counts as empty.
  void Watch(const v1::Node& node);

 private:
  bool AskDue(TimeSlice& slice);
  void Ask(const std::string& node_id, Raylet& raylet);
  absl::Duration Interval() const;

  const Shared shared_;
  std::string last_asked_;
  absl::Duration last_due_;
  SlicedTask task_;
};

// The demands of nodes, added up by shape and label selectors.
class DemandSum {
 public:
  void Add(const wire::ResourcesData& load);
  const wire::ResourceLoad& sum() const { return sum_; }

 private:
  wire::ResourceLoad sum_;
  std::map<std::pair<std::map<std::string, double>, std::string>, wire::ResourceDemand*> by_kind_;
};

// The shape, in an order that lets it be compared.
std::map<std::string, double> Sorted(const google::protobuf::Map<std::string, double>& shape);

}  // namespace gcs::ray
