#include "server/scheduler/group_placer.h"

#include "absl/container/flat_hash_set.h"

namespace gcs::control {
namespace {

using Group = v1::PlacementGroup;

// So many of the roomiest nodes are tried, beyond one for each bundle. A cluster of no more is
// searched whole.
constexpr size_t kSpareNodes = 32;

bool SharesANode(const std::vector<std::string>& node_ids) {
  return absl::flat_hash_set<absl::string_view>(node_ids.begin(), node_ids.end()).size() <
         node_ids.size();
}

}  // namespace

Group::Obstacle GroupPlacer::ObstacleOf(const Shape& shape) const {
  const auto known = obstacles_.find(shape.key);
  return known == obstacles_.end() ? Group::OBSTACLE_UNSPECIFIED : known->second;
}

Placement GroupPlacer::PlaceCommon(const Group& group, const Shape& shape, Openness openness) {
  if (auto placement = PlaceOnRoomiest(group, shape, openness)) return *std::move(placement);
  if (const Group::Obstacle known = ObstacleOf(shape)) return {known};
  Placement placement = PlaceOnAny(group, shape, openness);
  if (placement.obstacle != Group::OBSTACLE_UNSPECIFIED) obstacles_[shape.key] = placement.obstacle;
  return placement;
}

Placement GroupPlacer::PlaceOnAny(const Group& group, const Shape& shape, Openness openness) {
  std::vector<Candidate> candidates;
  for (const NodeCapacity* host : capacity_.Nodes(group.runtime())) {
    if (const std::optional<bool> open = openness(*host)) candidates.push_back({host, *open});
  }
  return Place(group, shape, candidates);
}

std::optional<Placement> GroupPlacer::PlaceOnRoomiest(const Group& group, const Shape& shape,
                                                      Openness openness) {
  const size_t wanted = group.bundles_size() + kSpareNodes;
  if (capacity_.size() <= wanted || shape.demands.empty() || !group.preferred_node_id().empty())
    return std::nullopt;
  const Amounts& largest = shape.demands.front().amounts;
  const std::string resource = Scarcest(largest);
  std::vector<Candidate> candidates;
  capacity_.ForEachWithRoom(resource, largest[resource], [&](const NodeCapacity& host) {
    if (host.node.runtime() == group.runtime() && openness(host) == true)
      candidates.push_back({&host});
    return candidates.size() < wanted;
  });
  Placement placement = Place(group, shape, candidates);
  // The other nodes might have spread it wider.
  const bool is_cramped =
      group.strategy() == v1::PLACEMENT_STRATEGY_SPREAD &&
      (group.state() != v1::PLACEMENT_GROUP_STATE_PENDING || SharesANode(placement.node_ids));
  if (placement.obstacle != Group::OBSTACLE_UNSPECIFIED || is_cramped) return std::nullopt;
  return placement;
}

}  // namespace gcs::control
