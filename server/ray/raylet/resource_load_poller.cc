#include "server/ray/raylet/resource_load_poller.h"

#include "ray/raylet.pb.h"

namespace gcs::ray {

std::map<std::string, double> Sorted(const google::protobuf::Map<std::string, double>& shape) {
  std::map<std::string, double> sorted;
  for (const auto& [name, quantity] : shape) sorted[name] = std::isnan(quantity) ? 0 : quantity;
  return sorted;
}

void ResourceLoadPoller::Watch(const v1::Node& node) {
  wire::ResourcesData& data = shared_.raylets.at(node.id()).load.data;
  *data.mutable_resources_available() = *data.mutable_resources_total() = node.total_resources();
  ask_.FireWithin(shared_.settings.config.load_period);
}

void ResourceLoadPoller::AskAll() {
  for (auto& [node_id, raylet] : shared_.raylets) {
    if (std::exchange(raylet.load.asking, true)) continue;
    shared_.peers.Call<wire::GetResourceLoadReply>(
        AddressOfRaylet(node_id), wire::GetResourceLoadRequest(), {.insist = false},
        [this, node_id](absl::StatusOr<wire::GetResourceLoadReply> reply) {
          Raylet* asked = FindRaylet(shared_.raylets, node_id);
          if (asked == nullptr) return;
          asked->load.asking = false;
          if (!reply.ok()) return;
          asked->load.data = std::move(*reply->mutable_resources());
          asked->load.time = shared_.loop.Monotonic();
        });
  }
  if (shared_.raylets.empty()) return;
  ask_.FireWithin(std::max(shared_.settings.config.load_period, absl::Milliseconds(1)));
}

wire::ResourceLoad SumOfLoads(const Raylets& raylets) {
  wire::ResourceLoad sum;
  std::map<std::pair<std::map<std::string, double>, std::string>, wire::ResourceDemand*> by_kind;
  for (const auto& [node_id, raylet] : raylets) {
    for (const wire::ResourceDemand& demand :
         raylet.load.data.resource_load_by_shape().resource_demands()) {
      std::string selectors;
      for (const wire::LabelSelector& one : demand.label_selectors()) {
        absl::StrAppend(&selectors, one.ByteSizeLong(), ":", one.SerializeAsString());
      }
      wire::ResourceDemand*& total = by_kind[{Sorted(demand.shape()), selectors}];
      if (total == nullptr) {
        *(total = sum.add_resource_demands()) = demand;
        continue;
      }
      total->set_num_ready_requests_queued(total->num_ready_requests_queued() +
                                           demand.num_ready_requests_queued());
      total->set_num_infeasible_requests_queued(total->num_infeasible_requests_queued() +
                                                demand.num_infeasible_requests_queued());
      total->set_backlog_size(total->backlog_size() + demand.backlog_size());
    }
  }
  return sum;
}

}  // namespace gcs::ray
