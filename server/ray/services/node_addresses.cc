#include "server/ray/services/node_addresses.h"

#include <algorithm>
#include <set>

#include "server/ray/convert/nodes.h"

namespace gcs::ray {

void NodeAddresses::OnNode(const control::NodeEvent& node) {
  live_.erase(node.key());
  dead_.erase(node.key());
  if (!node.after) return;
  wire::GetAllNodeAddressAndLivenessReply reply;
  *reply.add_node_info_list() = ToRayAddress(node.record());
  (control::IsLive(node.after) ? live_ : dead_)[node.id()] = {reply.SerializeAsString(),
                                                              node.after.revision()};
}

std::string NodeAddresses::List(const wire::GetAllNodeAddressAndLivenessRequest& request) const {
  const std::set<absl::string_view> ids(request.node_ids().begin(), request.node_ids().end());
  std::vector<const Entry*> chosen;
  const auto choose = [&](const Entries& entries, wire::GcsNodeInfo::GcsNodeState state) {
    if (request.has_state_filter() && request.state_filter() != state) return;
    for (const absl::string_view id : ids) {
      if (const auto found = entries.find(id); found != entries.end())
        chosen.push_back(&found->second);
    }
    if (!ids.empty()) return;
    for (const auto& [id, entry] : entries) chosen.push_back(&entry);
  };
  choose(live_, wire::GcsNodeInfo::ALIVE);
  const auto live = std::ssize(chosen);
  choose(dead_, wire::GcsNodeInfo::DEAD);
  std::ranges::sort(chosen.begin() + live, chosen.end(), std::greater(), &Entry::revision);
  if (request.limit() > 0) chosen.resize(std::min<size_t>(chosen.size(), request.limit()));
  std::string reply;
  for (const Entry* entry : chosen) reply += entry->reply;
  return reply;
}

}  // namespace gcs::ray
