#include "server/scheduler/placement.h"

#include <optional>
#include <queue>

#include "absl/container/flat_hash_set.h"

namespace gcs::control {
namespace {

using Group = v1::PlacementGroup;
using Demand = Shape::Demand;

// One try at fitting the demands on some nodes, as they are or as if they were idle. It looks at
// each node once for each kind of bundle, however many there are of that kind.
class Fitting {
 public:
  Fitting(const Group& group, absl::Span<const Demand> demands,
          absl::Span<const Candidate> candidates, bool as_if_idle)
      : group_(group), demands_(demands), as_if_idle_(as_if_idle), chosen_(demands.size()) {
    absl::flat_hash_set<absl::string_view> in_use;
    for (const v1::Bundle& bundle : group.bundles()) {
      if (!bundle.node_id().empty()) in_use.insert(bundle.node_id());
    }
    slots_.reserve(candidates.size());
    for (const auto& [host, open] : candidates) {
      if (open || as_if_idle)
        slots_.push_back({host, !in_use.empty() && in_use.contains(host->node.id())});
    }
  }

  bool FitsAll() {
    for (size_t d = 0; d < demands_.size(); ++d) {
      while (IsWanting(d)) {
        if (!PlaceOne(d)) return false;
      }
    }
    return true;
  }

  // After FitsAll has succeeded.
  std::vector<std::string> NodeIds() const {
    std::vector<std::string> ids(group_.bundles_size());
    for (size_t d = 0; d < demands_.size(); ++d) {
      const std::vector<int>& bundles = demands_[d].bundles;
      for (size_t i = 0; i < bundles.size(); ++i)
        ids[bundles[i]] = chosen_[d][i % demands_[d].count]->host->node.id();
    }
    return ids;
  }

 private:
  struct Slot {
    const NodeCapacity* host;
    bool used;  // By this group.
    Amounts taken{};
    std::optional<size_t> tenant{};  // For STRICT_SPREAD: its demand.
  };

  // The slots that suit one demand, by their score and then the first. A score may have fallen
  // since, and is put right when it comes to the top.
  struct Ranking {
    std::optional<size_t> demand;
    std::priority_queue<std::pair<double, ptrdiff_t>> slots{};
  };

  bool IsWanting(size_t demand) const { return chosen_[demand].size() < demands_[demand].count; }

  bool PlaceOne(size_t demand) {
    switch (group_.strategy()) {
      case v1::PLACEMENT_STRATEGY_SPREAD:
        return Spread(demand);
      case v1::PLACEMENT_STRATEGY_STRICT_SPREAD:
        return SpreadStrictly(demand);
      default:
        return Pack(demand);
    }
  }

  // The shares that would be left of each resource, added up. Nothing if it does not fit.
  std::optional<double> Score(const Demand& demand, const Slot& slot) const {
    double score = 0;
    for (const auto& [name, amount] : demand.amounts) {
      const int64_t room =
          (as_if_idle_ ? slot.host->Total(name) : slot.host->Available(name)) - slot.taken[name];
      if (room < amount) return std::nullopt;
      score += static_cast<double>(room - amount) / static_cast<double>(room);
    }
    for (const LabelSelector& selector : demand.selectors) {
      if (!selector.Matches(slot.host->node.labels())) return std::nullopt;
    }
    const bool preferred = group_.strategy() == v1::PLACEMENT_STRATEGY_STRICT_PACK &&
                           slot.host->node.id() == group_.preferred_node_id();
    return preferred ? HUGE_VAL : score;
  }

  Slot* Best(size_t demand, bool only_unused) {
    const auto score_of = [&](const Slot& slot) {
      return only_unused && slot.used ? std::nullopt : Score(demands_[demand], slot);
    };
    Ranking& ranking = rankings_[only_unused ? 1 : 0];
    if (ranking.demand != demand) {
      ranking = {demand};
      for (ptrdiff_t i = 0; i < std::ssize(slots_); ++i) {
        if (const auto score = score_of(slots_[i])) ranking.slots.emplace(*score, -i);
      }
    }
    while (!ranking.slots.empty()) {
      const auto [listed, negated_index] = ranking.slots.top();
      const std::optional<double> score = score_of(slots_[-negated_index]);
      if (score == listed) return &slots_[-negated_index];
      ranking.slots.pop();
      if (score) ranking.slots.emplace(*score, negated_index);
    }
    return nullptr;
  }

  void Take(size_t demand, Slot& slot) {
    chosen_[demand].push_back(&slot);
    slot.used = true;
    slot.taken.Add(demands_[demand].amounts);
  }

  bool Pack(size_t first) {
    Slot* slot = Best(first, /*only_unused=*/false);
    if (slot == nullptr) return false;
    for (size_t d = first; d < demands_.size(); ++d) {
      while (IsWanting(d) && Score(demands_[d], *slot)) Take(d, *slot);
    }
    return true;
  }

  bool Spread(size_t demand) {
    Slot* slot = Best(demand, /*only_unused=*/true);
    if (slot == nullptr) slot = Best(demand, /*only_unused=*/false);
    if (slot != nullptr) Take(demand, *slot);
    return slot != nullptr;
  }

  bool SpreadStrictly(size_t demand) {
    absl::flat_hash_set<size_t> asked_to_move;
    Slot* slot = Lodge(demand, asked_to_move);
    if (slot != nullptr) chosen_[demand].push_back(slot);
    return slot != nullptr;
  }

  // Gives the demand one more node of its own, if need be by moving others on, which finds a
  // matching wherever there is one.
  Slot* Lodge(size_t demand, absl::flat_hash_set<size_t>& asked_to_move) {
    asked_to_move.insert(demand);
    Slot* found = Best(demand, /*only_unused=*/true);
    for (auto slot = slots_.begin(); found == nullptr && slot != slots_.end(); ++slot) {
      if (!slot->tenant || asked_to_move.contains(*slot->tenant)) continue;
      if (!Score(demands_[demand], *slot)) continue;
      const size_t tenant = *slot->tenant;
      if (const Slot* other = Lodge(tenant, asked_to_move)) {
        found = &*slot;
        *std::ranges::find(chosen_[tenant], found) = other;
      }
    }
    if (found == nullptr) return nullptr;
    found->used = true;
    found->tenant = demand;
    return found;
  }

  const Group& group_;
  const absl::Span<const Demand> demands_;
  const bool as_if_idle_;
  std::vector<Slot> slots_;
  std::vector<std::vector<const Slot*>> chosen_;  // For each demand.
  std::array<Ranking, 2> rankings_;               // Of all slots, and of the unused ones.
};

std::map<std::string, std::vector<Candidate>> ByDomain(const Group& group,
                                                       absl::Span<const Candidate> candidates) {
  if (group.domain_label().empty()) return {{"", {candidates.begin(), candidates.end()}}};
  std::map<std::string, std::vector<Candidate>> domains;
  for (const Candidate& candidate : candidates) {
    const LabelMap& labels = candidate.host->node.labels();
    const auto label = labels.find(group.domain_label());
    if (label == labels.end() || label->second.empty()) continue;
    if (group.domain().empty() || group.domain() == label->second) {
      domains[label->second].push_back(candidate);
    }
  }
  return domains;
}

}  // namespace

Placement Place(const Group& group, const Shape& shape, absl::Span<const Candidate> candidates) {
  const std::vector<Demand>& demands = shape.demands;
  const auto domains = ByDomain(group, candidates);
  for (const auto& [domain, members] : domains) {
    Fitting fitting(group, demands, members, /*as_if_idle=*/false);
    if (fitting.FitsAll()) return {.node_ids = fitting.NodeIds(), .domain = domain};
  }
  for (const auto& [domain, members] : domains) {
    if (Fitting(group, demands, members, /*as_if_idle=*/true).FitsAll()) {
      return {Group::OBSTACLE_NO_RESOURCES};
    }
  }
  return {Group::OBSTACLE_INFEASIBLE};
}

}  // namespace gcs::control
