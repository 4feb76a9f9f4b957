#include "server/entities/groups/life.h"

#include <set>

#include "server/engine/cleanups.h"
#include "server/schema/groups.h"

namespace gcs::control {

NodeBundles BundlesByNode(const v1::PlacementGroup& group) {
  NodeBundles by_node;
  for (const v1::Bundle& bundle : group.bundles()) {
    if (bundle.node_id().empty()) continue;
    v1::GroupBundles& on_node = by_node[bundle.node_id()];
    on_node.set_group_id(group.id());
    *on_node.add_bundles() = bundle;
  }
  return by_node;
}

void SettleState(v1::PlacementGroup& group, int64_t now_ms) {
  const auto committed = std::ranges::count_if(group.bundles(), &v1::Bundle::committed);
  if (committed == group.bundles_size()) {
    group.set_state(v1::PLACEMENT_GROUP_STATE_CREATED);
    group.set_ready_time_ms(now_ms);
  } else {
    group.set_state(v1::PLACEMENT_GROUP_STATE_RESCHEDULING);
    if (committed == 0) group.clear_domain();
  }
}

void RemoveGroup(Context& context, v1::PlacementGroup& group) {
  group.set_state(v1::PLACEMENT_GROUP_STATE_REMOVED);
  group.clear_obstacle();
  group.set_end_time_ms(context.now_ms);
  context.txn.Put(kGroups, group.id(), group);
  StartCleanup(context, Cleanup::kGroup, group.id());
}

void StoreGroup(Context& context, v1::PlacementGroup& group) {
  if (!group.detached() && group.job_ended() && group.creator_ended()) {
    RemoveGroup(context, group);
  } else {
    context.txn.Put(kGroups, group.id(), group);
  }
}

void RescheduleGroupOfDeadNode(Context& context, absl::string_view node_id,
                               const state::Row& group) {
  v1::PlacementGroup record = kGroups.Decode(group);
  for (v1::Bundle& bundle : *record.mutable_bundles()) {
    if (bundle.node_id() != node_id) continue;
    bundle.clear_node_id();
    bundle.clear_committed();
  }
  // The other bundles of a PREPARED group have yet to be committed, and that will settle it.
  if (record.state() != v1::PLACEMENT_GROUP_STATE_PREPARED) SettleState(record, context.now_ms);
  StoreGroup(context, record);
}

void EndGroupOfFinishedJob(Context& context, absl::string_view /*job_id*/,
                           const state::Row& group) {
  v1::PlacementGroup record = kGroups.Decode(group);
  record.set_job_ended(true);
  StoreGroup(context, record);
}

void EndGroupOfEndedActor(Context& context, absl::string_view /*actor_id*/,
                          const state::Row& group) {
  v1::PlacementGroup record = kGroups.Decode(group);
  record.set_creator_ended(true);
  StoreGroup(context, record);
}

}  // namespace gcs::control
