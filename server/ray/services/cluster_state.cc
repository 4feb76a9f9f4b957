#include "server/ray/services/cluster_state.h"

#include "proto/label_selector.h"
#include "server/ray/convert/groups.h"
#include "server/ray/convert/nodes.h"
#include "server/ray/convert/records.h"
#include "server/ray/raylet/resource_load_poller.h"
#include "server/schema/groups.h"
#include "server/schema/nodes.h"

namespace gcs::ray {
namespace {

namespace scaler = wire::autoscaler;

// A node has this label while it holds a bundle of the group.
std::string GroupLabel(absl::string_view group_id) { return "_PG_" + Hex(group_id); }

void DescribeLiveNode(const state::Views& views, RayletReports::Load& load, absl::Duration now,
                      scaler::NodeState& node) {
  *node.mutable_available_resources() = std::move(*load.data.mutable_resources_available());
  *node.mutable_total_resources() = std::move(*load.data.mutable_resources_total());
  if (load.data.is_draining()) {
    node.set_status(scaler::DRAINING);
  } else if (load.data.idle_duration_ms() > 0) {
    node.set_status(scaler::IDLE);
    node.set_idle_duration_ms(load.data.idle_duration_ms() +
                              absl::ToInt64Milliseconds(now - load.time));
  } else {
    node.set_status(scaler::RUNNING);
  }
  views[control::kGroups].Scan(
      state::Selector{&control::kGroups}.Where(control::kByNode, node.node_id()), "",
      [&](const state::Row& group, absl::string_view /*position*/) {
        (*node.mutable_dynamic_labels())[GroupLabel(group.key())];
        return true;
      });
}

wire::LabelSelector ToSelector(const LabelMap& selector) {
  wire::LabelSelector theirs;
  for (const auto& [key, text] :
       std::map<std::string, std::string>(selector.begin(), selector.end())) {
    const LabelRule rule = LabelRule::Parse(text);
    wire::LabelSelectorConstraint& constraint = *theirs.add_label_constraints();
    constraint.set_label_key(key);
    constraint.set_operator_(rule.negated ? wire::LABEL_OPERATOR_NOT_IN : wire::LABEL_OPERATOR_IN);
    constraint.mutable_label_values()->Add(rule.values.begin(), rule.values.end());
  }
  return theirs;
}

void AddLocality(const v1::PlacementGroup& group, scaler::LocalityRequirement& locality) {
  locality.mutable_locality_constraint()->set_label_name(group.domain_label());
  locality.mutable_locality_constraint()->set_placement_strategy(wire::STRICT_PACK);
  if (group.domain().empty()) return;
  wire::LabelSelectorConstraint& constraint =
      *locality.mutable_label_selector()->add_label_constraints();
  constraint.set_label_key(group.domain_label());
  constraint.set_operator_(wire::LABEL_OPERATOR_IN);
  constraint.add_label_values(group.domain());
}

scaler::GangResourceRequest ToGang(const v1::PlacementGroup& group,
                                   const wire::PlacementGroupTableData& data) {
  scaler::GangResourceRequest gang;
  // Python takes this apart.
  gang.set_details(
      absl::StrCat(Hex(group.id()), ":", wire::PlacementStrategy_Name(data.strategy()), "|",
                   wire::PlacementGroupTableData::PlacementGroupState_Name(data.state())));
  scaler::BundleSelector& choice = *gang.add_bundle_selectors();
  if (!group.domain_label().empty()) AddLocality(group, *choice.mutable_locality_requirement());
  for (const v1::Bundle& bundle : group.bundles()) {
    if (!bundle.node_id().empty()) continue;
    scaler::ResourceRequest& request = *gang.add_requests();
    *request.mutable_resources_bundle() = bundle.resources();
    if (data.strategy() == wire::STRICT_SPREAD) {
      request.add_placement_constraints()->mutable_anti_affinity()->set_label_name(
          GroupLabel(group.id()));
    } else if (data.strategy() == wire::STRICT_PACK) {
      request.add_placement_constraints()->mutable_affinity()->set_label_name(
          GroupLabel(group.id()));
    }
    scaler::ResourceRequest& selective = *choice.add_resource_requests() = request;
    if (!bundle.label_selector().empty())
      *selective.add_label_selectors() = ToSelector(bundle.label_selector());
  }
  return gang;
}

void AddDemand(const wire::ResourceLoad& load, scaler::ClusterResourceState& state) {
  for (const wire::ResourceDemand& demand : load.resource_demands()) {
    const auto count =
        static_cast<int64_t>(demand.num_ready_requests_queued() +
                             demand.num_infeasible_requests_queued() + demand.backlog_size());
    if (count <= 0) continue;
    scaler::ResourceRequestByCount& pending = *state.add_pending_resource_requests();
    pending.set_count(count);
    *pending.mutable_request()->mutable_resources_bundle() = demand.shape();
    *pending.mutable_request()->mutable_label_selectors() = demand.label_selectors();
  }
}

void Describe(const state::Views& views, const Settings& settings, const RayletReports& reports,
              absl::Duration now, scaler::ClusterResourceState& state) {
  DemandSum demands;
  ListOfRay(views, control::kNodes, 0, Any, [&](const state::Row& row) {
    const wire::GcsNodeInfo info = ToRay(control::kNodes.Decode(row));
    std::optional<RayletReports::Load> load = reports.LoadOf(row.key());
    if (control::IsLive(row) && !load) return;  // It is not stored yet.
    scaler::NodeState& node = *state.add_node_states();
    node.set_node_id(info.node_id());
    node.set_node_ip_address(info.node_manager_address());
    node.set_instance_id(info.instance_id());
    node.set_instance_type_name(info.instance_type_name());
    node.set_ray_node_type_name(info.node_type_name());
    node.set_node_state_version(state.cluster_resource_state_version());
    node.set_status(scaler::DEAD);
    if (!control::IsLive(row)) return;
    demands.Add(load->data);
    DescribeLiveNode(views, *load, now, node);
    *node.mutable_labels() = info.labels();
    if (const auto snapshot = reports.SnapshotOf(row.key())) {
      *node.mutable_node_activity() = snapshot->node_activity();
    }
  });
  AddDemand(demands.sum(), state);
  for (const v1::PlacementGroup& group : WaitingGroups(views, settings.config.groups_per_report)) {
    const auto& data = *state.mutable_placement_group_load()->add_placement_group_data() =
        ToRay(settings.release, group);
    *state.add_pending_gang_resource_requests() = ToGang(group, data);
  }
}

}  // namespace

void DescribeCluster(control::Context& context, const Settings& settings,
                     const RayletReports& reports, absl::Duration now,
                     scaler::ClusterResourceState& state) {
  ReadTables(context, {&control::kNodes, &control::kGroups},
             [&settings, reports, now, &state](const state::Views& views) {
               Describe(views, settings, reports, now, state);
             });
}

}  // namespace gcs::ray
