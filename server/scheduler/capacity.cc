#include "server/scheduler/capacity.h"

#include "server/entities/common/checks.h"
#include "server/schema/actors.h"
#include "server/schema/groups.h"
#include "server/schema/nodes.h"

namespace gcs::control {

Capacity::Hold::Hold(Capacity& capacity, std::string node_id, Amounts amounts)
    : capacity_(capacity), node_id_(std::move(node_id)), amounts_(std::move(amounts)) {
  capacity_.Count(node_id_, amounts_, +1);
}

Capacity::Capacity(World& world, Work on_change) : on_change_(std::move(on_change)) {
  world.durable.ObserveDurable(kNodes, [this](const state::Change& change) { OnNode(change); });
  world.soft.ObserveApplied(kResources, [this](const state::Change& change) { OnReport(change); });
  world.durable.ObserveDurable(kGroups, [this](const state::Change& change) {
    CountGroup(change.after, +1);
    CountGroup(change.before, -1);
  });
  world.durable.ObserveDurable(kActors, [this](const state::Change& change) {
    CountActor(change.after, +1);
    CountActor(change.before, -1);
  });
}

void Capacity::OnNode(const state::Change& change) {
  if (IsLive(change.after)) {
    v1::Node& node = entries_[std::string(change.key())].host.node;
    kNodes.Decode(change.after, node);
    node.clear_payload();
  } else {
    entries_.erase(std::string(change.key()));
  }
  on_change_();
}

void Capacity::OnReport(const state::Change& change) {
  const auto found = entries_.find(std::string(change.key()));
  if (found == entries_.end() || !change.after) return;
  found->second.unread_report = change.after;
  TrustReport(found->first);
  on_change_();
}

void Capacity::CountGroup(const state::Row& row, int sign) {
  if (!IsLive(row)) return;
  const v1::PlacementGroup group = kGroups.Decode(row);
  for (const v1::Bundle& bundle : group.bundles()) {
    Count(bundle.node_id(), Amounts(bundle.resources()), sign);
  }
}

// Ray's actors lend their resources out while they wait, so only their nodes can keep count.
void Capacity::CountActor(const state::Row& row, int sign) {
  if (!row.HasIndexKeyStartingWith(state::IndexPrefix(kByWorker))) return;
  const v1::Actor actor = kActors.Decode(row);
  if (actor.manager() == v1::ACTOR_MANAGER_SERVER && actor.runtime() == v1::NODE_RUNTIME_NATIVE &&
      actor.state() != v1::ACTOR_STATE_DEAD && actor.group_id().empty()) {
    Count(actor.address().node_id(), Amounts(actor.required_resources()), sign);
  }
}

void Capacity::Count(const std::string& node_id, const Amounts& amounts, int sign) {
  const auto found = entries_.find(node_id);
  if (found == entries_.end()) return;
  found->second.host.held.Add(amounts, sign);
  if (sign < 0) on_change_();
}

void Capacity::TrustReport(const std::string& node_id) {
  const auto found = entries_.find(node_id);
  if (found != entries_.end()) found->second.host.held_at_report = found->second.host.held;
}

const NodeCapacity& Capacity::Read(Entry& entry) {
  if (entry.unread_report) {
    kResources.Decode(std::exchange(entry.unread_report, {}), entry.host.report);
  }
  return entry.host;
}

std::vector<const NodeCapacity*> Capacity::Nodes(v1::NodeRuntime runtime) {
  std::vector<const NodeCapacity*> hosts;
  for (auto& [id, entry] : entries_) {
    if (entry.host.node.runtime() == runtime) hosts.push_back(&Read(entry));
  }
  return hosts;
}

const NodeCapacity* Capacity::Find(const std::string& node_id) {
  const auto found = entries_.find(node_id);
  return found == entries_.end() ? nullptr : &Read(found->second);
}

}  // namespace gcs::control
