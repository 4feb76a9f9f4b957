#pragma once

#include <map>
#include <string>

#include "server/engine/environment.h"
#include "server/engine/rule.h"
#include "server/scheduler/runtime.h"

namespace gcs::control {

// The Runtime of the nodes that speak gcs.v1. A command is a row of a soft table, which the node
// watches and then completes, so it is carried across reconnects as any change is. A command stays
// open until it is completed or its node is dead. It belongs to the loop, and must outlive its
// feeds.
class NodeCommands final : public Runtime {
 public:
  // `on_reached` is called when a node begins to watch.
  NodeCommands(const Environment& env, state::Database& soft, Work on_reached);

  bool PlacesActors() const override { return false; }
  bool Reaches(const std::string& node_id) const override { return watchers_.contains(node_id); }
  void Send(const std::string& node_id, v1::NodeCommand command, Done done) override;

  // Counts the node as reached for as long as the feed of its rows exists.
  std::unique_ptr<state::Feed> Watch(const std::string& node_id, std::unique_ptr<state::Feed> rows);
  void Complete(const std::string& command_id, v1::NodeCommandResult result);
  // For a node that has died.
  void FailAll(absl::string_view node_id);

 private:
  class NodeFeed;

  void Complete(state::Transaction& soft, const std::string& command_id,
                absl::StatusOr<v1::NodeCommandResult> result);

  const Environment env_;
  state::Database& soft_;
  Work on_reached_;
  uint64_t next_number_;
  std::map<std::string, int> watchers_;
  std::map<std::string, Done> open_;
  WeakCallbackGuard guard_;
};

void AddNodeCommandRules(Rules& rules, NodeCommands& commands);

}  // namespace gcs::control
