#pragma once

#include <optional>

#include "absl/container/flat_hash_map.h"
#include "server/scheduler/capacity.h"
#include "server/scheduler/placement.h"

namespace gcs::control {

// Finds nodes for groups without going through the whole cluster for each. It first tries the nodes
// that have most room, and tries all of them only once in a pass for each shape. It belongs to the
// loop.
class GroupPlacer {
 public:
  // Nothing for a node that does not count for the group at all, and otherwise Candidate::open.
  using Openness = absl::FunctionRef<std::optional<bool>(const NodeCapacity&)>;

  explicit GroupPlacer(Capacity& capacity) : capacity_(capacity) {}

  // For a group to which the nodes are as open as to any other.
  Placement PlaceCommon(const v1::PlacementGroup& group, const Shape& shape, Openness openness);
  // For one that has to avoid some.
  Placement PlaceOnAny(const v1::PlacementGroup& group, const Shape& shape, Openness openness);

  // What has stopped this shape in this pass. Unspecified if nothing has.
  v1::PlacementGroup::Obstacle ObstacleOf(const Shape& shape) const;
  void BeginPass() { obstacles_.clear(); }

 private:
  std::optional<Placement> PlaceOnRoomiest(const v1::PlacementGroup& group, const Shape& shape,
                                           Openness openness);

  Capacity& capacity_;
  absl::flat_hash_map<std::string, v1::PlacementGroup::Obstacle> obstacles_;
};

}  // namespace gcs::control
