#include "server/scheduler/capacity.h"

#include "server/entities/common/checks.h"
#include "server/schema/nodes.h"

namespace gcs::control {

Capacity::Hold::Hold(Capacity& capacity, std::string node_id, Amounts amounts)
    : capacity_(capacity), node_id_(std::move(node_id)), amounts_(std::move(amounts)) {
  capacity_.Count(node_id_, amounts_, +1);
}

void Capacity::OnNode(const NodeEvent& node) {
  if (IsLive(node.after)) {
    (entries_[node.id()].host.node = node.record()).clear_payload();
  } else {
    entries_.erase(node.id());
  }
  on_change_();
}

void Capacity::OnGroup(const GroupEvent& group) {
  if (IsLive(group.after)) CountGroup(group.record(), +1);
  if (IsLive(group.before)) CountGroup(group.old_record(), -1);
}

void Capacity::OnActor(const ActorEvent& actor) {
  const std::string has_worker = state::IndexPrefix(kByWorker);
  if (actor.after.HasIndexKeyStartingWith(has_worker)) CountActor(actor.record(), +1);
  if (actor.before.HasIndexKeyStartingWith(has_worker)) CountActor(actor.old_record(), -1);
}

void Capacity::OnReport(const state::Change& change) {
  const auto found = entries_.find(std::string(change.key()));
  if (found == entries_.end() || !change.after) return;
  found->second.unread_report = change.after;
  TrustReport(found->first);
  on_change_();
}

void Capacity::CountGroup(const v1::PlacementGroup& group, int sign) {
  for (const v1::Bundle& bundle : group.bundles()) {
    Count(bundle.node_id(), Amounts(bundle.resources()), sign);
  }
}

// Ray's actors lend their resources out while they wait, so only their nodes can keep count.
void Capacity::CountActor(const v1::Actor& actor, int sign) {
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
