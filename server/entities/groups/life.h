#pragma once

#include <map>
#include <string>

#include "gcs/v1/command.pb.h"
#include "server/engine/context.h"

// How placement groups lose bundles and end. GroupDriver places them.
namespace gcs::control {

// By node id. Bundles that have no node are left out.
using NodeBundles = std::map<std::string, v1::GroupBundles>;
NodeBundles BundlesByNode(const v1::PlacementGroup& group);

// Makes the group CREATED if every bundle is committed, and otherwise RESCHEDULING.
void SettleState(v1::PlacementGroup& group, int64_t now_ms);

// These two store the record. The second removes a group whose lifetime is over.
void RemoveGroup(Context& context, v1::PlacementGroup& group);
void StoreGroup(Context& context, v1::PlacementGroup& group);

// For each group under the subject in kByNode, kByOwnerJob and kByActor.
void RescheduleGroupOfDeadNode(Context& context, absl::string_view node_id,
                               const state::Row& group);
void EndGroupOfFinishedJob(Context& context, absl::string_view job_id, const state::Row& group);
void EndGroupOfEndedActor(Context& context, absl::string_view actor_id, const state::Row& group);

}  // namespace gcs::control
