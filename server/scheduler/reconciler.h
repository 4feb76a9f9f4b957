#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "server/entities/groups/bundle_cache.h"
#include "server/scheduler/command_sender.h"

namespace gcs::control {

std::string OpenLeaseKey(absl::string_view node_id, absl::string_view lease_id);

// Tells a node which workers and bundles the store says that it holds, so that it frees all others.
// That undoes what a previous leader left half done, and what a command of unknown fate has done.
// Nothing is placed on a node while it is being told. It belongs to the loop.
class Reconciler {
 public:
  // `is_placing` says whether a node may hold bundles that the store does not show yet.
  // `on_settled` is called when a node may be given work again.
  Reconciler(const Environment& env, CommandSender& sender,
             std::function<bool(const std::string& node_id)> is_placing, Work on_settled);

  // Call it before anything is placed. It `repeats` if a replaced leader's commands may be under
  // way.
  void Start(bool repeats);
  // Reconciles the node once more and cancels these leases again, when commands of unknown fate
  // must have arrived. That needs a moment at which nothing is being placed or leased there. A busy
  // node has none, so it is given no new work for a few seconds and its open leases are withdrawn.
  void RepeatLater(const std::string& node_id, const std::vector<std::string>& lease_ids = {});

  // Nothing new may be placed on a node before this holds, or the node might drop that too.
  bool IsSettled(const std::string& node_id) const;

 private:
  struct Repetition {
    absl::Duration due;
    std::vector<std::string> lease_ids;
    bool is_pausing_node = false;
  };

  void TakeTurn();
  void RepeatDue();
  // Returns whether the repetition is over.
  bool TryToRepeat(const std::string& node_id, Repetition& repetition);
  void CancelLeases(const std::string& node_id, const std::vector<std::string>& lease_ids);
  void Reconcile(const std::string& node_id);
  void ForgetLeases(absl::string_view node_id);

  const Environment env_;
  CommandSender& sender_;
  Work on_settled_;
  std::set<std::string> unsettled_;
  std::vector<std::string> due_;
  BundleCache bundles_;
  Timer turn_;
  std::map<std::string, Repetition> to_repeat_;
  const std::function<bool(const std::string&)> is_placing_;
  Timer repeat_;
  WeakCallbackGuard guard_;
};

}  // namespace gcs::control
