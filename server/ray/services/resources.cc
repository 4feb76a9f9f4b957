#include "server/ray/services/resources.h"

#include "absl/strings/match.h"
#include "server/entities/common/amounts.h"
#include "server/entities/groups/bundle_cache.h"
#include "server/entities/nodes/resources.h"
#include "server/ray/convert/groups.h"
#include "server/ray/convert/records.h"
#include "server/ray/raylet/resource_load_poller.h"
#include "server/schema/nodes.h"

namespace gcs::ray {
namespace {

using control::Context;
using control::kGroups;
using control::kNodes;
using Quantities = google::protobuf::Map<std::string, double>;

// Ray leaves out a resource of which there is none, and those that every node has by implication.
Quantities Present(Quantities quantities) {
  for (auto at = quantities.begin(); at != quantities.end();) {
    const bool is_present =
        at->second > 0 && !absl::StartsWith(at->first, "node:__internal_implicit_resource_");
    at = is_present ? std::next(at) : quantities.erase(at);
  }
  return quantities;
}

// A raylet reports a bundle a moment after its group is ready, and callers look at once. It takes
// the resources away, and offers them under two names: the bundle's, and the group's.
void AddUnreportedBundles(const state::Views& views, control::BundleCache& cache,
                          v1::NodeResources& resources) {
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
  views[kGroups].Scan(
      state::Selector{&kGroups}.Where(control::kByNode, resources.node_id()), "",
      [&](const state::Row& row, absl::string_view /*position*/) {
        const std::string group = Hex(row.key());
        for (const v1::Bundle& bundle : cache.Of(row).at(resources.node_id()).bundles()) {
          if (bundle.committed()) add(bundle, group);
        }
        return true;
      });
  for (const auto& [name, amount] : held) {
    const int64_t left = control::Amounts::Scale(total[name]) - amount;
    available[name] = std::min(available[name], control::Amounts::Unscale(left));
  }
}

bool IsLive(const state::Row& row) { return control::IsLive(row); }

// The nodes' resources as they are when it is made, for use within ReadTables.
class LiveNodes {
 public:
  explicit LiveNodes(Context& context) : reports_(context.soft.Peek(control::kResources).rows) {}

  void ForEach(const state::Views& views,
               absl::FunctionRef<void(const v1::Node&, v1::NodeResources&)> visit) const {
    control::BundleCache bundles;
    ListOfRay(views, kNodes, 0, IsLive, [&](const state::Row& row) {
      const v1::Node node = kNodes.Decode(row);
      v1::NodeResources resources = control::ResourcesOf(reports_.Find(row.key()), node);
      AddUnreportedBundles(views, bundles, resources);
      visit(node, resources);
    });
  }

 private:
  state::RowTree reports_;
};

absl::Status GetAvailable(Context& context,
                          const wire::GetAllAvailableResourcesRequest& /*request*/,
                          wire::GetAllAvailableResourcesReply& reply) {
  ReadTables(context, {&kNodes, &kGroups}, [nodes = LiveNodes(context), &reply](const auto& views) {
    nodes.ForEach(views, [&](const v1::Node& node, v1::NodeResources& resources) {
      wire::AvailableResources& entry = *reply.add_resources_list();
      entry.set_node_id(node.id());
      *entry.mutable_resources_available() = Present(std::move(*resources.mutable_available()));
    });
  });
  return absl::OkStatus();
}

absl::Status GetTotal(Context& context, const wire::GetAllTotalResourcesRequest& /*request*/,
                      wire::GetAllTotalResourcesReply& reply) {
  ReadTables(context, {&kNodes, &kGroups}, [nodes = LiveNodes(context), &reply](const auto& views) {
    nodes.ForEach(views, [&](const v1::Node& node, v1::NodeResources& resources) {
      wire::TotalResources& entry = *reply.add_resources_list();
      entry.set_node_id(node.id());
      *entry.mutable_resources_total() = Present(std::move(*resources.mutable_total()));
    });
  });
  return absl::OkStatus();
}

absl::Status GetDraining(Context& context, const wire::GetDrainingNodesRequest& /*request*/,
                         wire::GetDrainingNodesReply& reply) {
  ReadTables(context, {&kNodes}, [&reply](const state::Views& views) {
    v1::Node node;
    ListOfRay(views, kNodes, 0, IsLive, [&](const state::Row& row) {
      kNodes.Decode(row, node);
      if (!node.has_drain()) return;
      wire::DrainingNode& entry = *reply.add_draining_nodes();
      entry.set_node_id(node.id());
      entry.set_draining_deadline_timestamp_ms(node.drain().deadline_ms());
    });
  });
  return absl::OkStatus();
}

}  // namespace

ResourceService::ResourceService(const Shared& shared)
    : settings_(shared.settings), reports_(shared.reports) {
  shared.routes.Add(kRead, GetAvailable);
  shared.routes.Add(kRead, GetTotal);
  shared.routes.Add(kRead, GetDraining);
  shared.routes.Add(kRead, this, &ResourceService::GetUsage);
}

absl::Status ResourceService::GetUsage(Context& context,
                                       const wire::GetAllResourceUsageRequest& /*request*/,
                                       wire::GetAllResourceUsageReply& reply) const {
  auto fill = [nodes = LiveNodes(context), reports = reports_, &settings = settings_,
               &reply](const state::Views& views) {
    wire::ResourceUsageBatchData usage;
    DemandSum demands;
    nodes.ForEach(views, [&](const v1::Node& node, v1::NodeResources& resources) {
      wire::ResourcesData& data = *usage.add_batch();
      if (auto load = reports.LoadOf(node.id())) data = std::move(load->data);
      demands.Add(data);
      data.set_node_id(node.id());
      data.set_node_manager_address(node.host());
      data.set_is_draining(node.has_drain());
      *data.mutable_labels() = node.labels();
      *data.mutable_resources_total() = Present(std::move(*resources.mutable_total()));
      *data.mutable_resources_available() = Present(std::move(*resources.mutable_available()));
    });
    if (usage.batch().empty()) return;
    *usage.mutable_resource_load_by_shape() = demands.sum();
    for (const v1::PlacementGroup& group :
         WaitingGroups(views, settings.config.groups_per_report)) {
      *usage.mutable_placement_group_load()->add_placement_group_data() =
          ToRay(settings.release, group);
    }
    *reply.mutable_resource_usage_data() = std::move(usage);
  };
  ReadTables(context, {&kNodes, &kGroups}, std::move(fill));
  return absl::OkStatus();
}

}  // namespace gcs::ray
