#pragma once

#include <map>
#include <string>

#include "ray/resource.pb.h"
#include "server/ray/convert/wire.h"
#include "server/ray/raylet/shared.h"

namespace gcs::ray {

// Asks each raylet, again and again, what work is waiting there.
class ResourceLoadPoller {
 public:
  struct Load {
    // Before the first answer, the node counts as empty.
    wire::ResourcesData data;
    absl::Duration time{};
    bool asking = false;
  };

  explicit ResourceLoadPoller(const Shared& shared);

  // By the id of each live node.
  const std::map<std::string, Load>& all() const { return loads_; }

  // The demands of all nodes, added up by shape and label selectors.
  wire::ResourceLoad Sum() const;

 private:
  void AskAll();

  const Shared shared_;
  std::map<std::string, Load> loads_;
  Timer ask_;
};

// The shape, in an order that lets it be compared.
std::map<std::string, double> Sorted(const google::protobuf::Map<std::string, double>& shape);

}  // namespace gcs::ray
