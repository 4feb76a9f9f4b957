#include "server/ray/services/resources.h"

#include "absl/strings/match.h"
#include "server/entities/common/amounts.h"
#include "server/entities/nodes/resources.h"
#include "server/ray/convert/groups.h"
#include "server/ray/convert/records.h"
#include "server/ray/raylet/resource_load_poller.h"
#include "server/schema/groups.h"
#include "server/schema/nodes.h"

namespace gcs::ray {
namespace {

using control::Context;
using Quantities = google::protobuf::Map<std::string, double>;

// Ray leaves out a resource of which there is none, and those that every node has by implication.
Quantities Present(const Quantities& quantities) {
  Quantities present;
  for (const auto& [name, quantity] : quantities) {
    if (quantity > 0 && !absl::StartsWith(name, "node:__internal_implicit_resource_"))
      present[name] = quantity;
  }
  return present;
}

// A raylet reports a bundle a moment after its group is ready, and callers look at once. It takes
// the resources away, and offers them under two names: the bundle's, and the group's.
void AddUnreportedBundles(Context& context, v1::NodeResources& resources) {
  constexpr double kBundleMarks = 1000;
  Quantities& total = *resources.mutable_total();
  Quantities& available = *resources.mutable_available();
  control::Amounts held;
  const auto add = [&](const v1::Bundle& bundle, const std::string& group) {
    held.Add(control::Amounts(bundle.resources()));
    const std::string suffixes[] = {absl::StrCat("_group_", bundle.index(), "_", group),
                                    "_group_" + group};
    if (total.contains("bundle" + suffixes[0])) return;
    Quantities offered = bundle.resources();
    offered["bundle"] = kBundleMarks;
    for (const auto& [name, quantity] : offered) {
      for (const std::string& suffix : suffixes) {
        total[name + suffix] += quantity;
        available[name + suffix] += quantity;
      }
    }
  };
  context.txn.Scan(state::Selector{&control::kGroups}.Where(control::kByNode, resources.node_id()),
                   "", [&](const state::Row& row, absl::string_view /*position*/) {
                     const v1::PlacementGroup group = control::kGroups.Decode(row);
                     for (const v1::Bundle& bundle : group.bundles()) {
                       if (bundle.committed() && bundle.node_id() == resources.node_id())
                         add(bundle, Hex(group.id()));
                     }
                     return true;
                   });
  for (const auto& [name, amount] : held) {
    const int64_t left = control::Amounts::Scale(total[name]) - amount;
    available[name] = std::min(available[name], control::Amounts::Unscale(left));
  }
}

void ForEachLiveNode(Context& context,
                     absl::FunctionRef<void(const v1::Node&, const v1::NodeResources&)> visit) {
  ListOfRay(
      context, control::kNodes, 0, [](const state::Row& row) { return control::IsLive(row); },
      [&](const state::Row& row) {
        const v1::Node node = control::kNodes.Decode(row);
        v1::NodeResources resources = control::ResourcesOf(context.soft, node);
        AddUnreportedBundles(context, resources);
        visit(node, resources);
      });
}

absl::Status GetAvailable(Context& context,
                          const wire::GetAllAvailableResourcesRequest& /*request*/,
                          wire::GetAllAvailableResourcesReply& reply) {
  ForEachLiveNode(context, [&](const v1::Node& node, const v1::NodeResources& resources) {
    wire::AvailableResources& entry = *reply.add_resources_list();
    entry.set_node_id(node.id());
    *entry.mutable_resources_available() = Present(resources.available());
  });
  return absl::OkStatus();
}

absl::Status GetTotal(Context& context, const wire::GetAllTotalResourcesRequest& /*request*/,
                      wire::GetAllTotalResourcesReply& reply) {
  ForEachLiveNode(context, [&](const v1::Node& node, const v1::NodeResources& resources) {
    wire::TotalResources& entry = *reply.add_resources_list();
    entry.set_node_id(node.id());
    *entry.mutable_resources_total() = Present(resources.total());
  });
  return absl::OkStatus();
}

absl::Status GetDraining(Context& context, const wire::GetDrainingNodesRequest& /*request*/,
                         wire::GetDrainingNodesReply& reply) {
  ForEachLiveNode(context, [&](const v1::Node& node, const v1::NodeResources& /*resources*/) {
    if (!node.has_drain()) return;
    wire::DrainingNode& entry = *reply.add_draining_nodes();
    entry.set_node_id(node.id());
    entry.set_draining_deadline_timestamp_ms(node.drain().deadline_ms());
  });
  return absl::OkStatus();
}

}  // namespace

ResourceService::ResourceService(const Shared& shared)
    : settings_(shared.settings), raylets_(shared.raylets) {
  shared.routes.Add(kRead, GetAvailable);
  shared.routes.Add(kRead, GetTotal);
  shared.routes.Add(kRead, GetDraining);
  shared.routes.Add(kRead, this, &ResourceService::GetUsage);
}

absl::Status ResourceService::GetUsage(Context& context,
                                       const wire::GetAllResourceUsageRequest& /*request*/,
                                       wire::GetAllResourceUsageReply& reply) const {
  wire::ResourceUsageBatchData usage;
  ForEachLiveNode(context, [&](const v1::Node& node, const v1::NodeResources& resources) {
    wire::ResourcesData& data = *usage.add_batch();
    if (const auto raylet = raylets_.find(node.id()); raylet != raylets_.end())
      data = raylet->second.load.data;
    data.set_node_id(node.id());
    data.set_node_manager_address(node.host());
    data.set_is_draining(node.has_drain());
    *data.mutable_labels() = node.labels();
    *data.mutable_resources_total() = Present(resources.total());
    *data.mutable_resources_available() = Present(resources.available());
  });
  if (usage.batch().empty()) return absl::OkStatus();
  *usage.mutable_resource_load_by_shape() = SumOfLoads(raylets_);
  for (const v1::PlacementGroup& group :
       WaitingGroups(context.durable(), settings_.config.groups_per_report)) {
    context.txn.DependOn(group.revision());
    *usage.mutable_placement_group_load()->add_placement_group_data() =
        ToRay(settings_.release, group);
  }
  *reply.mutable_resource_usage_data() = std::move(usage);
  return absl::OkStatus();
}

}  // namespace gcs::ray
