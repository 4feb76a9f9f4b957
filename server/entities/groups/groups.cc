#include "server/entities/groups/groups.h"

#include "server/engine/cleanups.h"
#include "server/entities/common/checks.h"
#include "server/entities/common/filters.h"
#include "server/entities/common/names.h"
#include "server/entities/common/paging.h"
#include "server/entities/groups/life.h"
#include "server/schema/actors.h"
#include "server/schema/groups.h"
#include "server/schema/jobs.h"

namespace gcs::control {
namespace {

// Choosing nodes for a group holds up the loop for a time that grows with this.
constexpr int kMaxBundles = 10'000;

absl::Status CheckSpec(const v1::PlacementGroup& group) {
  GCS_RETURN_IF_ERROR(CheckName("the domain label", group.domain_label()));
  GCS_RETURN_IF_ERROR(CheckEnum("the strategy", group.strategy(), v1::PlacementStrategy_IsValid));
  GCS_RETURN_IF_ERROR(CheckOptionalIds({{"job", group.job_id()},
                                        {"actor", group.creator_actor_id()},
                                        {"node", group.preferred_node_id()}}));
  if (group.bundles().empty() || group.bundles_size() > kMaxBundles) {
    return Invalid("a group has 1 to ", kMaxBundles, " bundles, not ", group.bundles_size());
  }
  for (const v1::Bundle& bundle : group.bundles()) {
    GCS_RETURN_IF_ERROR(CheckQuantities(bundle.resources()));
    GCS_RETURN_IF_ERROR(CheckLabels(bundle.label_selector()));
  }
  return absl::OkStatus();
}

bool IsRunning(Context& context, absl::string_view actor_id) {
  const auto actor = context.txn.Get(kActors, actor_id);
  return actor && actor->state() != v1::ACTOR_STATE_DEAD;
}

absl::Status Create(Context& context, const v1::CreatePlacementGroupRequest& request,
                    v1::CreatePlacementGroupReply& reply) {
  v1::PlacementGroup group = request.group();
  const std::string& creator = group.creator_actor_id();
  GCS_RETURN_IF_ERROR(RequireNew(context.txn, kGroups, "group", group.id()));
  if (!group.job_id().empty()) {
    GCS_RETURN_IF_ERROR(RequireLive(context.txn, kJobs, "job", group.job_id()));
  } else if (creator.empty() && !group.detached()) {
    return Invalid("a group that is not detached needs a job or a creator");
  }
  if (!creator.empty()) {
    GCS_RETURN_IF_ERROR(RequireRow(context.txn, kActors, "actor", creator).status());
    if (!IsRunning(context, creator))
      return FailedPrecondition("actor ", Quoted(creator), " is dead");
  }
  group.DiscardUnknownFields();
  group.set_runtime(v1::NODE_RUNTIME_NATIVE);
  group.clear_job_ended();
  group.clear_creator_ended();
  GCS_RETURN_IF_ERROR(AdmitGroup(context, group));
  reply.set_revision(group.revision());
  return absl::OkStatus();
}

absl::Status Remove(Context& context, const v1::RemovePlacementGroupRequest& request,
                    v1::RemovePlacementGroupReply& reply) {
  v1::PlacementGroup group;
  GCS_RETURN_IF_ERROR(
      Require(context.txn, kGroups, "group", request.group_id(), group, request.if_revision()));
  if (group.state() != v1::PLACEMENT_GROUP_STATE_REMOVED) RemoveGroup(context, group);
  reply.set_revision(group.revision());
  return absl::OkStatus();
}

absl::Status Get(Context& context, const v1::GetPlacementGroupRequest& request,
                 v1::GetPlacementGroupReply& reply) {
  return Require(context.txn, kGroups, "group", request.group_id(), *reply.mutable_group());
}

absl::Status GetByName(Context& context, const v1::GetPlacementGroupByNameRequest& request,
                       v1::GetPlacementGroupByNameReply& reply) {
  GCS_ASSIGN_OR_RETURN(const state::Row row, RequireNamed(context, kGroups, "group",
                                                          request.namespace_(), request.name()));
  kGroups.Decode(row, *reply.mutable_group());
  return absl::OkStatus();
}

absl::Status List(Context& context, const v1::ListPlacementGroupsRequest& request,
                  v1::ListPlacementGroupsReply& reply) {
  GCS_ASSIGN_OR_RETURN(const state::Selector selector, Select(kGroups, request.filter()));
  return ListRecords(context.txn, kGroups, selector, request.page(), *reply.mutable_page(),
                     *reply.mutable_groups());
}

FeedOrError Watch(Context& context, const v1::WatchPlacementGroupsRequest& request) {
  GCS_RETURN_IF_ERROR(CheckOptionalId("group", request.group_id()));
  GCS_ASSIGN_OR_RETURN(state::Selector selector, Select(kGroups, request.filter()));
  return context.Watch(selector.Only(request.group_id()), ResumeFrom(request));
}

}  // namespace

void AddGroupRules(Rules& rules) { rules.AddAll(Create, Remove, Get, GetByName, List, Watch); }

absl::Status AdmitGroup(Context& context, v1::PlacementGroup& group) {
  GCS_RETURN_IF_ERROR(CheckSpec(group));
  GCS_RETURN_IF_ERROR(AwaitCleanup(context, Cleanup::kGroup, group.id()));
  // The end of the creator's previous incarnation must not count for this group.
  GCS_RETURN_IF_ERROR(AwaitCleanup(context, Cleanup::kActor, group.creator_actor_id()));
  GCS_RETURN_IF_ERROR(RequireFreeName(context, kGroups, "group", group.namespace_(), group.name()));
  uint32_t index = 0;
  for (v1::Bundle& bundle : *group.mutable_bundles()) {
    bundle.set_index(index++);
    bundle.clear_node_id();
    bundle.clear_committed();
  }
  if (group.strategy() == v1::PLACEMENT_STRATEGY_UNSPECIFIED) {
    group.set_strategy(v1::PLACEMENT_STRATEGY_PACK);
  }
  // The tasks of a detached actor of Ray's may make groups long after its job has finished.
  if (group.job_id().empty()) group.set_job_ended(true);
  if (!IsRunning(context, group.creator_actor_id())) group.set_creator_ended(true);
  group.set_state(v1::PLACEMENT_GROUP_STATE_PENDING);
  group.set_create_time_ms(context.now_ms);
  group.clear_obstacle();
  group.clear_domain();
  group.clear_attempts();
  group.clear_choice_time_ms();
  group.clear_ready_time_ms();
  group.clear_end_time_ms();
  StoreGroup(context, group);
  return CheckSize("the group", group.ByteSizeLong(), TraitsOf(group.runtime()).max_record_bytes);
}

}  // namespace gcs::control
