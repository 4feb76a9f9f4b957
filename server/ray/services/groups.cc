#include "server/ray/services/groups.h"

#include "server/entities/common/names.h"
#include "server/entities/groups/groups.h"
#include "server/entities/groups/life.h"
#include "server/ray/convert/groups.h"
#include "server/ray/convert/records.h"
#include "server/schema/groups.h"
#include "server/schema/jobs.h"

namespace gcs::ray {
namespace {

using control::Context;
using control::kGroups;

absl::Status Remove(Context& context, const wire::RemovePlacementGroupRequest& request,
                    wire::RemovePlacementGroupReply& /*reply*/) {
  GCS_ASSIGN_OR_RETURN(auto group,
                       FindOfRay(context, kGroups, kGroupId, request.placement_group_id()));
  if (group && group->state() != v1::PLACEMENT_GROUP_STATE_REMOVED)
    control::RemoveGroup(context, *group);
  return absl::OkStatus();
}

}  // namespace

GroupService::GroupService(const Shared& shared) : shared_(shared) {
  shared.routes.Add(kWrite, this, &GroupService::Create);
  shared.routes.Add(kWrite, Remove);
  shared.routes.Add(kRead, this, &GroupService::Get);
  shared.routes.Add(kRead, this, &GroupService::GetByName);
  shared.routes.Add(kRead, this, &GroupService::GetAll);
  shared.routes.Add(kSoft, this, &GroupService::Wait);
}

absl::Status GroupService::Create(Context& context,
                                  const wire::CreatePlacementGroupRequest& request,
                                  wire::CreatePlacementGroupReply& /*reply*/) const {
  GCS_ASSIGN_OR_RETURN(v1::PlacementGroup group,
                       FromRay(shared_.settings.release, request.placement_group_spec()));
  GCS_ASSIGN_OR_RETURN(const state::Row known, FindOwn(context, kGroups, group.id()));
  if (known) return absl::OkStatus();
  context.NoteSubject(control::kJobs, group.job_id());
  const std::optional<v1::Job> job = context.txn.Get(control::kJobs, group.job_id());
  if (!job) return Invalid("job ", Hex(group.job_id()), " is not known");
  group.set_namespace_(job->namespace_());
  absl::Status added = control::AdmitGroup(context, group);
  if (!absl::IsAlreadyExists(added)) return added;
  return Invalid("Failed to create placement group '", Hex(group.id()), "' because name '",
                 group.name(), "' already exists.");
}

absl::Status GroupService::Get(Context& context, const wire::GetPlacementGroupRequest& request,
                               wire::GetPlacementGroupReply& reply) const {
  GCS_ASSIGN_OR_RETURN(const auto group,
                       FindOfRay(context, kGroups, kGroupId, request.placement_group_id()));
  if (group) *reply.mutable_placement_group_table_data() = ToRay(shared_.settings.release, *group);
  return absl::OkStatus();
}

absl::Status GroupService::GetByName(Context& context,
                                     const wire::GetNamedPlacementGroupRequest& request,
                                     wire::GetNamedPlacementGroupReply& reply) const {
  const state::Row row =
      control::FindNamed(context, control::kGroups, request.ray_namespace(), request.name());
  if (IsOfRay(row))
    *reply.mutable_placement_group_table_data() =
        ToRay(shared_.settings.release, kGroups.Decode(row));
  return absl::OkStatus();
}

absl::Status GroupService::GetAll(Context& context,
                                  const wire::GetAllPlacementGroupRequest& request,
                                  wire::GetAllPlacementGroupReply& reply) const {
  const auto add = [release = shared_.settings.release, &reply](const state::Views& /*views*/,
                                                                const state::Row& row) {
    *reply.add_placement_group_table_data() = ToRay(release, kGroups.Decode(row));
  };
  ListManyOfRay(context, kGroups, request.limit(), Any, add,
                [&reply](const Tally& tally) { reply.set_total(tally.total); });
  return absl::OkStatus();
}

// An unknown group may yet be created.
void GroupService::Wait(const WaitCall& call) {
  const absl::StatusOr<std::string> id = RequireId(kGroupId, call->request.placement_group_id());
  if (!id.ok()) return call->Finish(id.status());
  waiters_.Add(*id, call);
  const state::Row& row = shared_.durable.Find(kGroups, *id);
  if (row && row.revision() <= shared_.durable.durable()) AnswerWaiters(row);
}

void GroupService::AnswerWaiters(const state::Row& row) {
  const bool is_ready =
      HasIndexKey(row, control::kByState, control::StateValue(v1::PLACEMENT_GROUP_STATE_CREATED));
  if (!is_ready && control::IsLive(row)) return;
  for (const WaitCall& call : waiters_.Take(row.key())) {
    call->Finish(is_ready ? absl::OkStatus() : NotFound("Placement group is removed."));
  }
}

}  // namespace gcs::ray
