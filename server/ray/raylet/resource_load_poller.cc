#include "server/ray/raylet/resource_load_poller.h"

#include "ray/raylet.pb.h"
#include "server/ray/convert/records.h"
#include "server/schema/nodes.h"

namespace gcs::ray {

std::map<std::string, double> Sorted(const google::protobuf::Map<std::string, double>& shape) {
  std::map<std::string, double> sorted;
  for (const auto& [name, quantity] : shape) sorted[name] = std::isnan(quantity) ? 0 : quantity;
  return sorted;
}

ResourceLoadPoller::ResourceLoadPoller(const Shared& shared)
    : shared_(shared), ask_(shared.world.loop, [this] { AskAll(); }) {
  Follow(shared.world, control::kNodes, [this](const state::Change& change) {
    if (Ends(change)) {
      loads_.erase(std::string(change.key()));
    } else if (Begins(change)) {
      const v1::Node node = control::kNodes.Decode(change.after);
      wire::ResourcesData& data = loads_[node.id()].data;
      *data.mutable_resources_available() = *data.mutable_resources_total() =
          node.total_resources();
      ask_.FireWithin(shared_.settings.config.load_period);
    }
  });
}

void ResourceLoadPoller::AskAll() {
  for (auto& [node_id, load] : loads_) {
    if (std::exchange(load.asking, true)) continue;
    shared_.peers.Call<wire::GetResourceLoadReply>(
        Raylet(node_id), wire::GetResourceLoadRequest(), {.insist = false},
        [this, node_id](absl::StatusOr<wire::GetResourceLoadReply> reply) {
          const auto found = loads_.find(node_id);
          if (found == loads_.end()) return;
          found->second.asking = false;
          if (!reply.ok()) return;
          found->second.data = std::move(*reply->mutable_resources());
          found->second.time = shared_.world.loop.Monotonic();
        });
  }
  if (loads_.empty()) return;
  ask_.FireWithin(std::max(shared_.settings.config.load_period, absl::Milliseconds(1)));
}

wire::ResourceLoad ResourceLoadPoller::Sum() const {
  wire::ResourceLoad sum;
  std::map<std::pair<std::map<std::string, double>, std::string>, wire::ResourceDemand*> by_kind;
  for (const auto& [node_id, load] : loads_) {
    for (const wire::ResourceDemand& demand :
         load.data.resource_load_by_shape().resource_demands()) {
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
