#include "cli/commands/room.h"

#include <algorithm>
#include <map>

#include "accessors/await.h"
#include "base/status.h"
#include "cli/output/text.h"

namespace gcs::cli {
namespace {

template <typename Map>
std::string Listed(const Map& map) {
  return ToText("", std::map<std::string, typename Map::mapped_type>(map.begin(), map.end()));
}

double AmountOf(const Room::Quantities& quantities, const std::string& name) {
  const auto found = quantities.find(name);
  return found == quantities.end() ? 0 : found->second;
}

bool Covers(const Room::Quantities& has, const Room::Quantities& needs) {
  return std::ranges::all_of(
      needs, [&](const auto& need) { return AmountOf(has, need.first) >= need.second; });
}

}  // namespace

absl::StatusOr<Room> Room::Survey(Accessors& store, v1::NodeRuntime runtime) {
  GCS_ASSIGN_OR_RETURN(auto nodes, AwaitAll<v1::Node>([&](auto page, auto done) {
                         store.Nodes().AsyncList({.state = v1::NODE_STATE_ALIVE}, page, done);
                       }));
  GCS_ASSIGN_OR_RETURN(const auto reports, AwaitAll<v1::NodeResources>([&](auto page, auto done) {
                         store.Nodes().AsyncListResources(page, done);
                       }));
  std::map<std::string, Quantities> available;
  for (const v1::NodeResources& report : reports) available[report.node_id()] = report.available();
  Room room;
  for (v1::Node& node : nodes) {
    if ((node.runtime() == v1::NODE_RUNTIME_RAY) != (runtime == v1::NODE_RUNTIME_RAY)) continue;
    const Quantities& free = available[node.id()];
    room.hosts_.push_back({std::move(node), free});
  }
  return room;
}

std::string Room::Explain(const Quantities& needs, const LabelMap& selector) const {
  if (hosts_.empty()) return "needs a node, and none is alive.";
  std::vector<Host> left = hosts_;
  // Leaves the hosts as they are if none would remain.
  const auto narrow = [&left](auto will_do) {
    if (std::ranges::none_of(left, will_do)) return false;
    std::erase_if(left, std::not_fn(will_do));
    return true;
  };
  const LabelSelector labels(selector);
  if (!narrow([&](const Host& host) { return labels.Matches(host.node.labels()); })) {
    return absl::StrCat("needs a node with the labels ", Listed(selector), ", and none is alive.");
  }
  const std::string start =
      absl::StrCat("needs ", needs.empty() ? "a node" : Listed(needs),
                   selector.empty() ? "" : " with the labels " + Listed(selector));
  if (!narrow([&](const Host& host) { return Covers(host.node.total_resources(), needs); })) {
    std::map<std::string, double> most;
    for (const Host& host : left) {
      for (const auto& [name, needed] : needs) {
        most[name] = std::max(most[name], AmountOf(host.node.total_resources(), name));
      }
    }
    return absl::StrCat(start, ", which no live node has. The most on any is ", Listed(most), ".");
  }
  if (!narrow([](const Host& host) { return !host.node.has_drain(); })) {
    return start + ", and every node that has that is draining.";
  }
  const std::string fitting =
      absl::StrCat(start, ". That fits ", left.size(), " of ", hosts_.size(), " live nodes");
  if (!narrow([&](const Host& host) { return Covers(host.available, needs); })) {
    return fitting + ", but none has it free.";
  }
  return absl::StrCat(fitting, ", and ", left.size(),
                      " of those report it free. Other work may be placed there already, or the "
                      "node does not answer the server's commands.");
}

}  // namespace gcs::cli
