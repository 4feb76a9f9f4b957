#include "server/ray/raylet/resource_load_poller.h"

#include "ray/raylet.pb.h"

namespace gcs::ray {

std::map<std::string, double> Sorted(const google::protobuf::Map<std::string, double>& shape) {
  std::map<std::string, double> sorted;
  for (const auto& [name, quantity] : shape) sorted[name] = std::isnan(quantity) ? 0 : quantity;
  return sorted;
}

ResourceLoadPoller::ResourceLoadPoller(const Shared& shared)
    : shared_(shared),
      task_(shared.loop, "asking raylets for their load",
            std::bind_front(&ResourceLoadPoller::AskDue, this)) {}

void ResourceLoadPoller::Watch(const v1::Node& node) {
  wire::GetResourceLoadReply empty;
  wire::ResourcesData& data = *empty.mutable_resources();
  *data.mutable_resources_available() = *data.mutable_resources_total() = node.total_resources();
  shared_.reports.SetLoad(node.id(), empty.SerializeAsString(), shared_.loop.Monotonic());
  if (shared_.raylets.size() == 1) last_due_ = shared_.loop.Monotonic();
  task_.Wake(Interval());
}

absl::Duration ResourceLoadPoller::Interval() const {
  return std::max(shared_.settings.config.load_period / shared_.raylets.size(),
                  absl::Seconds(1) / (kMostCallsASecond * shared_.network_threads));
}

bool ResourceLoadPoller::AskDue(TimeSlice& slice) {
  // Calls go in small bunches, which saves wake-ups. Time that was lost is not made up for.
  constexpr absl::Duration kBunch = absl::Milliseconds(10);
  Raylets& raylets = shared_.raylets;
  if (raylets.empty()) return true;
  const absl::Duration now = shared_.loop.Monotonic();
  const absl::Duration interval = Interval();
  last_due_ = std::max(last_due_, now - interval - 2 * kBunch);
  for (; last_due_ + interval <= now; last_due_ += interval) {
    if (!slice.TakeStep()) return false;
    auto next = raylets.upper_bound(last_asked_);
    if (next == raylets.end()) next = raylets.begin();
    Ask(last_asked_ = next->first, next->second);
  }
  task_.Wake(std::max(last_due_ + interval - now, kBunch));
  return true;
}

void ResourceLoadPoller::Ask(const std::string& node_id, Raylet& raylet) {
  if (std::exchange(raylet.is_asked_for_load, true)) return;
  shared_.peers.CallEncoded(AddressOfRaylet(node_id), wire::GetResourceLoadRequest(),
                            {.insist = false},
                            [this, node_id](const absl::StatusOr<std::string>& reply) {
                              Raylet* asked = FindRaylet(shared_.raylets, node_id);
                              if (asked == nullptr) return;
                              asked->is_asked_for_load = false;
                              if (reply.ok())
                                shared_.reports.SetLoad(node_id, *reply, shared_.loop.Monotonic());
                            });
}

void DemandSum::Add(const wire::ResourcesData& load) {
  for (const wire::ResourceDemand& demand : load.resource_load_by_shape().resource_demands()) {
    std::string selectors;
    for (const wire::LabelSelector& one : demand.label_selectors()) {
      absl::StrAppend(&selectors, one.ByteSizeLong(), ":", one.SerializeAsString());
    }
    wire::ResourceDemand*& total = by_kind_[{Sorted(demand.shape()), selectors}];
    if (total == nullptr) {
      *(total = sum_.add_resource_demands()) = demand;
      continue;
    }
    total->set_num_ready_requests_queued(total->num_ready_requests_queued() +
                                         demand.num_ready_requests_queued());
    total->set_num_infeasible_requests_queued(total->num_infeasible_requests_queued() +
                                              demand.num_infeasible_requests_queued());
    total->set_backlog_size(total->backlog_size() + demand.backlog_size());
  }
}

}  // namespace gcs::ray
