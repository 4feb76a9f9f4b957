#pragma once

#include <set>

#include "gcs/v1/group.pb.h"
#include "server/schema/schema.h"
#include "server/state/table.h"

namespace gcs::control {

inline void IndexGroup(const v1::PlacementGroup& group, state::Terms& terms) {
  IndexRuntime(group.runtime(), terms);
  terms.Add(kByJob, group.job_id());
  terms.Add(kByState, StateTerm(group.state()));
  if (group.state() == v1::PLACEMENT_GROUP_STATE_REMOVED) {
    terms.Add(kEnded, BigEndian(group.revision()));
    return;
  }
  terms.Add(kByName, NameTerm(group.namespace_(), group.name()));
  if (!group.job_ended()) terms.Add(kByOwnerJob, group.job_id());
  if (!group.creator_ended()) terms.Add(kByActor, group.creator_actor_id());
  std::set<absl::string_view> node_ids;
  for (const v1::Bundle& bundle : group.bundles()) node_ids.insert(bundle.node_id());
  for (const absl::string_view node_id : node_ids) terms.Add(kByNode, node_id);
}

inline constexpr state::Table<v1::PlacementGroup, IndexGroup> kGroups{kGroupsTable, "groups",
                                                                      kWatchable};

}  // namespace gcs::control
