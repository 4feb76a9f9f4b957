#include "server/ray/convert/groups.h"

#include "ray/group_2_56.pb.h"
#include "server/entities/common/checks.h"
#include "server/ray/convert/records.h"
#include "server/schema/groups.h"

namespace gcs::ray {
namespace {

using Data = wire::PlacementGroupTableData;
using DataOf256 = wire::from_2_56_to_2_56::PlacementGroupTableData;
using Group = v1::PlacementGroup;
using Stats = wire::PlacementGroupStats;

constexpr std::pair<v1::PlacementGroupState, Data::PlacementGroupState> kStates[] = {
    {v1::PLACEMENT_GROUP_STATE_PENDING, Data::PENDING},
    {v1::PLACEMENT_GROUP_STATE_PREPARED, Data::PREPARED},
    {v1::PLACEMENT_GROUP_STATE_CREATED, Data::CREATED},
    {v1::PLACEMENT_GROUP_STATE_RESCHEDULING, Data::RESCHEDULING},
    {v1::PLACEMENT_GROUP_STATE_REMOVED, Data::REMOVED},
};

// The two sides have the same strategies in the same order, and ours has "unspecified" before them.
constexpr int kStrategyShift = v1::PLACEMENT_STRATEGY_PACK - int{wire::PACK};

constexpr char kGpuDomainLabel[] = "ray.io/gpu-domain";

// These accelerators are linked across the nodes of a rack.
bool SelectsLinkedGpus(const v1::Bundle& bundle) {
  const auto type = bundle.label_selector().find("ray.io/accelerator-type");
  return type != bundle.label_selector().end() &&
         (type->second == "GB200" || type->second == "GB300");
}

// The spec and the table's data name these fields alike.
template <typename Source>
absl::StatusOr<Group> ReadCommon(const Source& source) {
  Group group;
  GCS_ASSIGN_OR_RETURN(*group.mutable_id(), RequireId(kGroupId, source.placement_group_id()));
  GCS_ASSIGN_OR_RETURN(*group.mutable_job_id(), RequireId(kJobId, source.creator_job_id()));
  GCS_ASSIGN_OR_RETURN(*group.mutable_creator_actor_id(),
                       ReadId(kActorId, source.creator_actor_id()));
  GCS_ASSIGN_OR_RETURN(*group.mutable_preferred_node_id(),
                       ReadId(kNodeId, source.soft_target_node_id()));
  GCS_RETURN_IF_ERROR(
      control::CheckEnum("the strategy", source.strategy(), wire::PlacementStrategy_IsValid));
  for (const auto& [label, strategy] : source.topology_strategy()) {
    if (source.topology_strategy().size() > 1 || strategy != wire::STRICT_PACK) {
      return Invalid("a topology strategy can only be STRICT_PACK, on one label");
    }
    group.set_domain_label(label);
  }
  group.set_name(source.name());
  group.set_strategy(static_cast<v1::PlacementStrategy>(source.strategy() + kStrategyShift));
  group.set_detached(source.is_detached());
  group.set_job_ended(source.creator_job_dead());
  group.set_creator_ended(source.creator_actor_dead());
  group.set_runtime(v1::NODE_RUNTIME_RAY);
  for (const wire::Bundle& theirs : source.bundles()) {
    v1::Bundle& bundle = *group.add_bundles();
    bundle.set_index(group.bundles_size() - 1);
    *bundle.mutable_resources() = theirs.unit_resources();
    *bundle.mutable_label_selector() = theirs.label_selector();
    GCS_ASSIGN_OR_RETURN(*bundle.mutable_node_id(), ReadId(kNodeId, theirs.node_id()));
  }
  return group;
}

wire::Bundle ToRay(const std::string& group_id, const v1::Bundle& bundle) {
  wire::Bundle theirs;
  theirs.mutable_bundle_id()->set_placement_group_id(group_id);
  theirs.mutable_bundle_id()->set_bundle_index(static_cast<int>(bundle.index()));
  *theirs.mutable_unit_resources() = bundle.resources();
  *theirs.mutable_label_selector() = bundle.label_selector();
  theirs.set_node_id(bundle.node_id());
  return theirs;
}

Stats::SchedulingState ProgressOf(const Group& group) {
  if (group.state() == v1::PLACEMENT_GROUP_STATE_REMOVED) return Stats::REMOVED;
  if (group.state() == v1::PLACEMENT_GROUP_STATE_CREATED) return Stats::FINISHED;
  if (group.state() == v1::PLACEMENT_GROUP_STATE_PREPARED) return Stats::SCHEDULING_STARTED;
  if (group.obstacle() == Group::OBSTACLE_NO_RESOURCES) return Stats::NO_RESOURCES;
  return group.obstacle() == Group::OBSTACLE_INFEASIBLE ? Stats::INFEASIBLE : Stats::QUEUED;
}

Stats StatsOf(const Group& group) {
  Stats stats;
  stats.set_scheduling_state(ProgressOf(group));
  stats.set_scheduling_attempt(group.attempts());
  stats.set_creation_request_received_ns(group.create_time_ms() * 1'000'000);
  stats.set_scheduling_started_time_ns(group.choice_time_ms() * 1'000'000);
  if (group.ready_time_ms() != 0) {
    // Rounded up, since Ray takes zero for "not yet".
    const auto until_ready = [&](int64_t start_ms) {
      return std::max<int64_t>(group.ready_time_ms() - start_ms, 1) * 1'000;
    };
    stats.set_scheduling_latency_us(until_ready(group.choice_time_ms()));
    stats.set_end_to_end_creation_latency_us(until_ready(group.create_time_ms()));
  }
  return stats;
}

}  // namespace

absl::StatusOr<Group> FromRay(const RayRelease& release, const wire::PlacementGroupSpec& spec) {
  GCS_ASSIGN_OR_RETURN(Group group, ReadCommon(spec));
  if (release.Has(RayTrait::kImpliedGpuDomain) &&
      std::ranges::any_of(group.bundles(), SelectsLinkedGpus)) {
    group.set_domain_label(kGpuDomainLabel);
  }
  return group;
}

absl::StatusOr<Data> ParseGroup(const RayRelease& release, const std::string& stored) {
  absl::Status damaged = DataLoss("it is not a placement group of Ray ", release.text());
  Data data;
  if (!release.Has(RayTrait::kImpliedGpuDomain)) {
    if (!data.ParseFromString(stored)) return damaged;
    return data;
  }
  DataOf256 older;
  if (!older.ParseFromString(stored)) return damaged;
  const std::string label = older.label_domain_key();
  older.clear_label_domain_key();
  if (!data.ParseFromString(older.SerializeAsString())) return damaged;
  if (!label.empty()) (*data.mutable_topology_strategy())[label] = wire::STRICT_PACK;
  return data;
}

absl::StatusOr<Group> FromRay(const Data& data) {
  GCS_ASSIGN_OR_RETURN(Group group, ReadCommon(data));
  group.set_state(v1::PLACEMENT_GROUP_STATE_PENDING);
  for (const auto& [ours, theirs] : kStates) {
    if (theirs == data.state()) group.set_state(ours);
  }
  for (v1::Bundle& bundle : *group.mutable_bundles()) {
    if (group.state() == v1::PLACEMENT_GROUP_STATE_PENDING) bundle.clear_node_id();
    bundle.set_committed(!bundle.node_id().empty() && data.state() != Data::PREPARED);
  }
  for (const auto& [label, value] : data.topology_assignments()) group.set_domain(value);
  group.set_namespace_(data.ray_namespace());
  group.set_attempts(data.stats().scheduling_attempt());
  group.set_create_time_ms(data.placement_group_creation_timestamp_ms());
  group.set_choice_time_ms(data.stats().scheduling_started_time_ns() / 1'000'000);
  group.set_ready_time_ms(data.placement_group_final_bundle_placement_timestamp_ms());
  return group;
}

Data ToRay(const RayRelease& release, const Group& group) {
  Data data;
  data.set_placement_group_id(group.id());
  data.set_name(group.name());
  data.set_ray_namespace(group.namespace_());
  for (const v1::Bundle& bundle : group.bundles()) *data.add_bundles() = ToRay(group.id(), bundle);
  data.set_strategy(static_cast<wire::PlacementStrategy>(group.strategy() - kStrategyShift));
  for (const auto& [ours, theirs] : kStates) {
    if (ours == group.state()) data.set_state(theirs);
  }
  data.set_creator_job_id(group.job_id());
  data.set_creator_actor_id(OrNil(kActorId, group.creator_actor_id()));
  data.set_creator_job_dead(group.job_ended());
  data.set_creator_actor_dead(group.creator_ended());
  data.set_is_detached(group.detached());
  data.set_soft_target_node_id(OrNil(kNodeId, group.preferred_node_id()));
  *data.mutable_stats() = StatsOf(group);
  data.set_placement_group_creation_timestamp_ms(group.create_time_ms());
  data.set_placement_group_final_bundle_placement_timestamp_ms(group.ready_time_ms());
  if (const std::string& label = group.domain_label(); !label.empty()) {
    if (release.Has(RayTrait::kImpliedGpuDomain)) {
      Data::GetReflection()->MutableUnknownFields(&data)->AddLengthDelimited(
          DataOf256::kLabelDomainKeyFieldNumber, label);
    } else {
      (*data.mutable_topology_strategy())[label] = wire::STRICT_PACK;
    }
    if (!group.domain().empty()) (*data.mutable_topology_assignments())[label] = group.domain();
  }
  return data;
}

void AddBundles(const v1::GroupBundles& bundles,
                google::protobuf::RepeatedPtrField<wire::Bundle>& list) {
  for (const v1::Bundle& bundle : bundles.bundles())
    *list.Add() = ToRay(bundles.group_id(), bundle);
}

std::vector<Group> WaitingGroups(const state::Views& views, size_t limit) {
  std::vector<Group> groups;
  for (const auto state :
       {v1::PLACEMENT_GROUP_STATE_RESCHEDULING, v1::PLACEMENT_GROUP_STATE_PENDING}) {
    std::vector<state::Row> rows;
    views[control::kGroups].Scan(
        state::Selector{&control::kGroups}.Where(control::kByState, control::StateValue(state)), "",
        [&](const state::Row& row, absl::string_view /*position*/) {
          if (IsOfRay(row)) rows.push_back(row);
          return true;
        });
    std::ranges::sort(rows, std::less(), &state::Row::revision);
    for (const state::Row& row : rows) {
      if (groups.size() < limit) groups.push_back(control::kGroups.Decode(row));
    }
  }
  return groups;
}

}  // namespace gcs::ray
