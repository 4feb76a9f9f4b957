#include "server/scheduler/placement.h"

#include <optional>
#include <set>

#include "proto/label_selector.h"

namespace gcs::control {
namespace {

using Group = v1::PlacementGroup;

// What has to go to one node: a bundle or, for STRICT_PACK, all of them.
struct Demand {
  Amounts amounts{};
  std::vector<LabelSelector> selectors{};
  std::vector<int> bundles{};
};

// The scarcer a resource usually is, the earlier it is compared.
bool IsLarger(const Demand& a, const Demand& b) {
  const auto size = [](const Demand& demand) {
    std::array<double, 5> by_rank{};
    for (const auto& [name, amount] : demand.amounts) {
      const int rank = name == "GPU"                   ? 0
                       : name == "object_store_memory" ? 2
                       : name == "memory"              ? 3
                       : name == "CPU"                 ? 4
                                                       : 1;
      by_rank[rank] += static_cast<double>(amount);
    }
    // Among equals, those that are choosy about labels go first, and then the lowest index.
    return std::tuple(by_rank, demand.selectors.size(), -demand.bundles.front());
  };
  return size(a) > size(b);
}

std::vector<Demand> DemandsOf(const Group& group) {
  std::vector<Demand> demands;
  for (int i = 0; i < group.bundles_size(); ++i) {
    const v1::Bundle& bundle = group.bundles(i);
    if (!bundle.node_id().empty()) continue;
    if (demands.empty() || group.strategy() != v1::PLACEMENT_STRATEGY_STRICT_PACK) {
      demands.emplace_back();
    }
    Demand& demand = demands.back();
    demand.amounts.Add(Amounts(bundle.resources()));
    if (!bundle.label_selector().empty()) demand.selectors.emplace_back(bundle.label_selector());
    demand.bundles.push_back(i);
  }
  std::ranges::sort(demands, IsLarger);
  return demands;
}

// One try at fitting the demands on some nodes, as they are or as if they were idle.
class Fitting {
 public:
  Fitting(const Group& group, absl::Span<const Demand> demands,
          absl::Span<const Candidate> candidates, bool as_if_idle)
      : group_(group), demands_(demands), as_if_idle_(as_if_idle), chosen_(demands.size()) {
    std::set<absl::string_view> in_use;
    for (const v1::Bundle& bundle : group.bundles()) in_use.insert(bundle.node_id());
    for (const auto& [host, open] : candidates) {
      if (open || as_if_idle) slots_.push_back({host, in_use.contains(host->node.id())});
    }
  }

  bool FitsAll() {
    switch (group_.strategy()) {
      case v1::PLACEMENT_STRATEGY_SPREAD:
        return Spread();
      case v1::PLACEMENT_STRATEGY_STRICT_SPREAD:
        return SpreadStrictly();
      default:
        return Pack();
    }
  }

  // After FitsAll has succeeded.
  std::vector<std::string> NodeIds() const {
    std::vector<std::string> ids(group_.bundles_size());
    for (size_t d = 0; d < demands_.size(); ++d) {
      for (const int bundle : demands_[d].bundles) ids[bundle] = chosen_[d]->host->node.id();
    }
    return ids;
  }

 private:
  struct Slot {
    const NodeCapacity* host;
    bool used;  // By this group.
    Amounts taken{};
    std::optional<size_t> tenant{};  // For STRICT_SPREAD.
    size_t visited_for = SIZE_MAX;
  };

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
    Slot* best = nullptr;
    std::optional<double> best_score;
    for (Slot& slot : slots_) {
      if (only_unused && (slot.used || slot.tenant)) continue;
      const std::optional<double> score = Score(demands_[demand], slot);
      if (score > best_score) std::tie(best, best_score) = std::pair(&slot, score);
    }
    return best;
  }

  void Take(size_t demand, Slot& slot) {
    chosen_[demand] = &slot;
    slot.used = true;
    slot.taken.Add(demands_[demand].amounts);
  }

  bool Pack() {
    for (size_t first = 0; first < demands_.size(); ++first) {
      if (chosen_[first] != nullptr) continue;
      Slot* slot = Best(first, /*only_unused=*/false);
      if (slot == nullptr) return false;
      for (size_t d = first; d < demands_.size(); ++d) {
        if (chosen_[d] == nullptr && Score(demands_[d], *slot)) Take(d, *slot);
      }
    }
    return true;
  }

  bool Spread() {
    for (size_t d = 0; d < demands_.size(); ++d) {
      Slot* slot = Best(d, /*only_unused=*/true);
      if (slot == nullptr) slot = Best(d, /*only_unused=*/false);
      if (slot == nullptr) return false;
      Take(d, *slot);
    }
    return true;
  }

  bool SpreadStrictly() {
    if (demands_.size() > slots_.size()) return false;
    for (size_t d = 0; d < demands_.size(); ++d) {
      if (!Lodge(d, d)) return false;
    }
    return true;
  }

  // Gives the demand a node of its own, if need be by moving others on, which finds a matching
  // wherever there is one.
  bool Lodge(size_t demand, size_t newcomer) {
    Slot* found = Best(demand, /*only_unused=*/true);
    for (auto slot = slots_.begin(); found == nullptr && slot != slots_.end(); ++slot) {
      if (!slot->tenant || slot->visited_for == newcomer) continue;
      if (!Score(demands_[demand], *slot)) continue;
      slot->visited_for = newcomer;
      if (Lodge(*slot->tenant, newcomer)) found = &*slot;
    }
    if (found == nullptr) return false;
    found->tenant = demand;
    chosen_[demand] = found;
    return true;
  }

  const Group& group_;
  const absl::Span<const Demand> demands_;
  const bool as_if_idle_;
  std::vector<Slot> slots_;
  std::vector<const Slot*> chosen_;  // For each demand.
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

Placement Place(const Group& group, absl::Span<const Candidate> candidates) {
  const std::vector<Demand> demands = DemandsOf(group);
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
