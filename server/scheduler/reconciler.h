#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "server/engine/world.h"

namespace gcs::control {

std::string OpenLeaseKey(absl::string_view node_id, absl::string_view lease_id);

// After a restart, tells each node what the store says that it holds, so that it drops whatever the
// previous server left half done.
class Reconciler {
 public:
  // `on_settled` is called when a node has answered.
  Reconciler(World& world, Work on_settled);

  // Call it before anything is placed.
  void Start();
  // Does it once more for each node, when what a replaced leader had sent must have arrived. It
  // waits for a moment at which the node has no lease request open, and `is_placing` is false.
  void RepeatLater(std::function<bool()> is_placing);

  // Nothing new may be placed on a node before this holds, or the node might drop that too.
  bool IsSettled(const std::string& node_id) const { return !unsettled_.contains(node_id); }

 private:
  void TakeTurn();
  void Repeat();
  void Reconcile(const std::string& node_id);
  void ForgetLeases(absl::string_view node_id);

  World& world_;
  Work on_settled_;
  std::set<std::string> unsettled_;
  std::vector<std::string> due_;
  Timer turn_;
  // The nodes that are to be told again, with the leases that they were told to cancel.
  std::map<std::string, std::vector<std::string>> to_repeat_;
  std::function<bool()> is_placing_;
  Timer repeat_;
  WeakCallbackGuard guard_;
};

}  // namespace gcs::control
