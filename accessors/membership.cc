#include "accessors/membership.h"

#include <map>

#include "base/mutex.h"

namespace gcs {

struct Membership::Nodes {
  void Apply(const Change<v1::Node>& change) {
    const Lock lock(mutex);
    if (change.type == ChangeType::kPut) by_id[change.record.id()] = change.record;
    if (change.type == ChangeType::kDelete) by_id.erase(change.record.id());
  }

  Mutex mutex;
  std::map<std::string, v1::Node> by_id ABSL_GUARDED_BY(mutex);
};

Membership::Membership() : nodes_(std::make_shared<Nodes>()) {}

Membership::Membership(ChangeCallback<v1::Node> on_change,
                       absl::FunctionRef<Subscription(ChangeCallback<v1::Node>)> subscribe)
    : Membership() {
  subscription_ =
      subscribe([nodes = nodes_, on_change = std::move(on_change)](const Change<v1::Node>& change) {
        nodes->Apply(change);
        if (on_change) on_change(change);
      });
}

std::optional<v1::Node> Membership::Get(const std::string& node_id) const {
  const Lock lock(nodes_->mutex);
  const auto found = nodes_->by_id.find(node_id);
  return found == nodes_->by_id.end() ? std::nullopt : std::optional(found->second);
}

bool Membership::IsAlive(const std::string& node_id) const {
  const Lock lock(nodes_->mutex);
  const auto found = nodes_->by_id.find(node_id);
  return found != nodes_->by_id.end() && found->second.state() == v1::NODE_STATE_ALIVE;
}

std::vector<v1::Node> Membership::Alive() const {
  const Lock lock(nodes_->mutex);
  std::vector<v1::Node> alive;
  for (const auto& [id, node] : nodes_->by_id) {
    if (node.state() == v1::NODE_STATE_ALIVE) alive.push_back(node);
  }
  return alive;
}

}  // namespace gcs
