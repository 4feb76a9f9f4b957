#pragma once

#include <string>
#include <vector>

#include "absl/types/span.h"
#include "gcs/v1/group.pb.h"
#include "server/scheduler/node_capacity.h"
#include "server/scheduler/shape.h"

// Chooses nodes for bundles. It reads only its arguments.
namespace gcs::control {

struct Candidate {
  const NodeCapacity* host;
  // If not, it may take nothing now, and counts only towards the group's being feasible.
  bool open = true;
};

struct Placement {
  // Unspecified if the group was placed.
  v1::PlacementGroup::Obstacle obstacle = v1::PlacementGroup::OBSTACLE_UNSPECIFIED;
  // By the bundle's index. Empty for a bundle that had its node already.
  std::vector<std::string> node_ids{};
  std::string domain{};
};

// Places all bundles of the group that have no node, or none.
Placement Place(const v1::PlacementGroup& group, const Shape& shape,
                absl::Span<const Candidate> candidates);

}  // namespace gcs::control
