#include "server/scheduler/shape.h"

#include <algorithm>
#include <array>
#include <set>

#include "absl/strings/str_cat.h"

namespace gcs::control {
namespace {

// From 0, for the resource that is usually the scarcest.
int RankOf(const std::string& resource) {
  if (resource == "GPU") return 0;
  if (resource == "object_store_memory") return 2;
  if (resource == "memory") return 3;
  return resource == "CPU" ? 4 : 1;
}

// A bundle that has no node.
struct Unplaced {
  const v1::Bundle* bundle;
  int index;
  Amounts amounts;
  // Its amounts by their rank, and whether it is choosy about labels.
  std::pair<std::array<double, 5>, bool> size{};
};

// The largest first, and then by their index.
std::vector<Unplaced> UnplacedBundles(const v1::PlacementGroup& group) {
  std::vector<Unplaced> unplaced;
  for (int i = 0; i < group.bundles_size(); ++i) {
    const v1::Bundle& bundle = group.bundles(i);
    if (!bundle.node_id().empty()) continue;
    Unplaced& one = unplaced.emplace_back(&bundle, i, Amounts(bundle.resources()));
    for (const auto& [name, amount] : one.amounts)
      one.size.first[RankOf(name)] += static_cast<double>(amount);
    one.size.second = !bundle.label_selector().empty();
  }
  const auto goes_before = [](const Unplaced& a, const Unplaced& b) {
    return std::tie(b.size, a.index) < std::tie(a.size, b.index);
  };
  if (!std::ranges::is_sorted(unplaced, goes_before)) std::ranges::sort(unplaced, goes_before);
  return unplaced;
}

// Unlike AppendDelimited, it takes texts over 64 KiB, as the key of a bundle may be.
void AppendText(absl::string_view text, std::string& key) {
  absl::StrAppend(&key, text.size(), ":", text);
}

}  // namespace

std::string DemandKey(const Amounts& amounts, const LabelMap& selector) {
  std::string key;
  for (const auto& [name, amount] : amounts) {
    AppendText(name, key);
    absl::StrAppend(&key, amount, ",");
  }
  for (const auto& [label, rule] :
       std::map<std::string, std::string>(selector.begin(), selector.end())) {
    key += '=';
    AppendText(label, key);
    AppendText(rule, key);
  }
  return key;
}

Shape::Shape(const v1::PlacementGroup& group)
    : key(absl::StrCat(group.runtime(), ",", group.strategy(), ",")) {
  AppendText(group.domain_label(), key);
  AppendText(group.domain(), key);

  // Placing is greedy, so the order decides what fits. Only equal bundles in a row are joined.
  const bool is_one = group.strategy() == v1::PLACEMENT_STRATEGY_STRICT_PACK;
  std::string last_kind;
  for (const auto& [bundle, index, amounts, size] : UnplacedBundles(group)) {
    const std::string kind = DemandKey(amounts, bundle->label_selector());
    const bool is_new_kind = demands.empty() || kind != last_kind;
    if (demands.empty() || (is_new_kind && !is_one)) demands.emplace_back();
    Demand& demand = demands.back();
    if (is_new_kind || is_one) demand.amounts.Add(amounts);
    if (is_new_kind && !bundle->label_selector().empty())
      demand.selectors.emplace_back(bundle->label_selector());
    demand.bundles.push_back(index);
    demand.count = is_one ? 1 : demand.count + 1;
    is_new_kind ? AppendText(last_kind = kind, key) : key.push_back('+');
  }

  std::set<absl::string_view> nodes_in_use;
  for (const v1::Bundle& bundle : group.bundles()) nodes_in_use.insert(bundle.node_id());
  key += '@';
  for (const absl::string_view node_id : nodes_in_use) AppendText(node_id, key);
}

std::string Scarcest(const Amounts& amounts) {
  const std::string* scarcest = nullptr;
  for (const auto& [name, amount] : amounts) {
    if (scarcest == nullptr || RankOf(name) < RankOf(*scarcest)) scarcest = &name;
  }
  return scarcest == nullptr ? "" : *scarcest;
}

}  // namespace gcs::control
