#include "server/scheduler/capacity.h"

#include "server/entities/common/checks.h"

namespace gcs::control {
namespace {

// Each ranking costs something for each report.
constexpr size_t kMostRankings = 16;

}  // namespace

Capacity::Hold::Hold(Capacity& capacity, std::string node_id, Amounts amounts)
    : capacity_(capacity), node_id_(std::move(node_id)), amounts_(std::move(amounts)) {
  capacity_.Count(node_id_, amounts_, +1);
}

void Capacity::OnNode(const NodeEvent& node) {
  if (IsLive(node.after)) {
    const auto [entry, is_new] = entries_.try_emplace(node.id());
    (entry->second.host.node = node.record()).clear_payload();
    if (is_new) {
      entry->second.place = listed_.size();
      listed_.push_back(&entry->second);
    }
  } else if (const auto gone = entries_.extract(node.id())) {
    const size_t place = gone.mapped().place;
    (listed_[place] = listed_.back())->place = place;
    listed_.pop_back();
    for (auto& [resource, ranking] : rankings_) ranking.Update(node.id(), 0);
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
  const auto found = entries_.find(change.key());
  if (found == entries_.end() || !change.after) return;
  NodeCapacity& host = found->second.host;
  host.SetReport(change.after);
  host.held_at_report = host.held;
  Rank(found->first, host);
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
  NodeCapacity& host = found->second.host;
  host.held.Add(amounts, sign);
  for (const auto& [resource, amount] : amounts) {
    if (const auto ranking = rankings_.find(resource); ranking != rankings_.end())
      ranking->second.Update(found->first, host.Available(resource));
  }
  if (sign < 0) on_change_();
}

void Capacity::TrustReport(const std::string& node_id) {
  const auto found = entries_.find(node_id);
  if (found == entries_.end()) return;
  found->second.host.held_at_report = found->second.host.held;
  Rank(found->first, found->second.host);
}

std::vector<const NodeCapacity*> Capacity::Nodes(v1::NodeRuntime runtime) {
  std::vector<const NodeCapacity*> hosts;
  for (auto& [id, entry] : entries_) {
    if (entry.host.node.runtime() == runtime) hosts.push_back(&entry.host);
  }
  return hosts;
}

const NodeCapacity* Capacity::Find(const std::string& node_id) {
  const auto found = entries_.find(node_id);
  return found == entries_.end() ? nullptr : &found->second.host;
}

const NodeCapacity* Capacity::Pick(Random& random) {
  return listed_.empty() ? nullptr : &listed_[random.Below(listed_.size())]->host;
}

void Capacity::Ranking::Update(absl::string_view node_id, int64_t available) {
  const auto listed = amounts.find(node_id);
  if (listed != amounts.end()) {
    if (listed->second == available) return;
    order.erase({-listed->second, node_id});
    amounts.erase(listed);
  }
  if (available <= 0) return;
  amounts[node_id] = available;
  order.emplace(-available, node_id);
}

void Capacity::Rank(const std::string& node_id, const NodeCapacity& host) {
  for (auto& [resource, ranking] : rankings_) ranking.Update(node_id, host.Available(resource));
}

void Capacity::ForEachWithRoom(const std::string& resource, int64_t amount,
                               absl::FunctionRef<bool(const NodeCapacity&)> visit) {
  if (!rankings_.contains(resource)) {
    if (rankings_.size() == kMostRankings) rankings_.clear();
    Ranking& ranking = rankings_[resource];
    for (auto& [node_id, entry] : entries_) ranking.Update(node_id, entry.host.Available(resource));
  }
  for (const auto& [negated, node_id] : rankings_.at(resource).order) {
    if (-negated < amount || !visit(entries_.find(node_id)->second.host)) return;
  }
}

}  // namespace gcs::control
