#pragma once

#include "gcs/v1/node.pb.h"
#include "server/ray/raylet/shared.h"

namespace gcs::ray {

// Asks each raylet, again and again, what work is waiting there, which the autoscaler needs to
// know. It belongs to the loop, and has one call at a time open to each.
class ResourceLoadPoller {
 public:
  explicit ResourceLoadPoller(const Shared& shared)
      : shared_(shared), ask_(shared.loop, [this] { AskAll(); }) {}

  // Begins to ask a raylet that has just appeared.
  void Watch(const v1::Node& node);

 private:
  void AskAll();

  const Shared shared_;
  Timer ask_;
};

// The demands of all nodes, added up by shape and label selectors.
wire::ResourceLoad SumOfLoads(const Raylets& raylets);

// The shape, in an order that lets it be compared.
std::map<std::string, double> Sorted(const google::protobuf::Map<std::string, double>& shape);

}  // namespace gcs::ray
