#pragma once

#include <set>

#include "gcs/v1/group.pb.h"
#include "server/schema/schema.h"
#include "server/state/table.h"

namespace gcs::control {

inline void IndexGroup(const v1::PlacementGroup& group, state::IndexKeys& index_keys) {
  IndexRuntime(group.runtime(), index_keys);
  index_keys.Add(kByJob, group.job_id());
  index_keys.Add(kByState, StateValue(group.state()));
  if (group.state() == v1::PLACEMENT_GROUP_STATE_REMOVED) {
    index_keys.Add(kEnded, BigEndian(group.revision()));
    return;
  }
  index_keys.Add(kByName, NameValue(group.namespace_(), group.name()));
  if (!group.job_ended()) index_keys.Add(kByOwnerJob, group.job_id());
  if (!group.creator_ended()) index_keys.Add(kByActor, group.creator_actor_id());
  std::set<absl::string_view> node_ids;
  for (const v1::Bundle& bundle : group.bundles()) node_ids.insert(bundle.node_id());
  for (const absl::string_view node_id : node_ids) index_keys.Add(kByNode, node_id);
}

inline constexpr state::Table<v1::PlacementGroup, IndexGroup> kGroups{kGroupsTable, "groups",
                                                                      kWatchable};

}  // namespace gcs::control
