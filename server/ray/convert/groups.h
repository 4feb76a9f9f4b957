#pragma once

#include "gcs/v1/command.pb.h"
#include "proto/ray_release.h"
#include "ray/group.pb.h"
#include "server/ray/convert/wire.h"
#include "server/state/database.h"

namespace gcs::ray {

// The record of a new group, without its namespace.
absl::StatusOr<v1::PlacementGroup> FromRay(const RayRelease& release,
                                           const wire::PlacementGroupSpec& spec);
absl::StatusOr<v1::PlacementGroup> FromRay(const wire::PlacementGroupTableData& data);
// Parses what Ray's own server has stored of a group.
absl::StatusOr<wire::PlacementGroupTableData> ParseGroup(const RayRelease& release,
                                                         const std::string& stored);

wire::PlacementGroupTableData ToRay(const RayRelease& release, const v1::PlacementGroup& group);
void AddBundles(const v1::GroupBundles& bundles,
                google::protobuf::RepeatedPtrField<wire::Bundle>& list);

// Ray's groups that are waiting for nodes, those that have lost some first, and then the oldest.
std::vector<v1::PlacementGroup> WaitingGroups(const state::Views& views, size_t limit);

}  // namespace gcs::ray
