#pragma once

#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/retry_delay.h"
#include "server/entities/groups/life.h"
#include "server/scheduler/group_placer.h"
#include "server/scheduler/reconciler.h"
#include "server/scheduler/work_queue.h"

namespace gcs::control {

// Places groups by two-phase commit. It acts on their durable records alone, so a server that has
// restarted simply goes on. A group has one round of commands under way at a time, and whatever a
// failed round may have reserved is released. It belongs to the loop.
//
//   PENDING or RESCHEDULING: choose nodes and have them prepare; if all do, store PREPARED
//   PREPARED: have them commit, and store CREATED, or RESCHEDULING for the bundles that failed
//   REMOVED: have them release, once the round that is under way has ended
class GroupDriver {
 public:
  GroupDriver(const Environment& env, CommandSender& sender, Capacity& capacity,
              Reconciler& reconciler);

  void Start() { queue_.Start(); }
  void OnGroup(const GroupEvent& change);
  // Whether the node may hold bundles that the store does not show yet.
  bool IsPlacingOn(const std::string& node_id) const { return in_rounds_.contains(node_id); }

  // Looks again at the groups that did not fit.
  void Unpark() { queue_.Unpark(); }

 private:
  // Groups that have lost bundles go first, and then the oldest.
  using Item = WorkQueue::Item;
  // What each node made of one command. Absent if that is not known.
  using Answers = std::map<std::string, std::optional<bool>>;

  // A group that needs nodes, kept decoded while it waits for them.
  struct Waiting {
    Revision revision;
    v1::PlacementGroup group;
    Shape shape{group};
    bool has_been_tried = false;
  };

  struct Drive {
    Item item;
    v1::NodeRuntime runtime;
    RetryDelay backoff;
    bool in_round = false;
    std::optional<Waiting> waiting{};
    std::list<Capacity::Hold> holds{};
    // What the group held when it was removed.
    NodeBundles removed{};
    // By node. A release that came late would undo a new reservation, so these nodes get none.
    std::multimap<std::string, Capacity::Hold> releasing{};
    // The nodes that failed the last round, which are chosen only if no others will do.
    std::set<std::string> doubtful{};
    uint32_t failed_rounds = 0;

    std::optional<Timer> retry{};
  };

  void Advance(const std::string& group_id);
  void RetryLater(Drive& drive);

  Placement Choose(const Drive& drive);
  void Prepare(Drive& drive);
  void OnPrepared(const v1::PlacementGroup& planned, const NodeBundles& asked,
                  const Answers& answers);
  void Commit(v1::PlacementGroup group, Drive& drive);
  void OnCommitted(const std::string& group_id, const NodeBundles& asked, const Answers& answers);
  void Release(Drive& drive, const std::string& node_id, const v1::GroupBundles& bundles);

  // Sends each node its bundles in the command's `field`, and waits for every answer.
  void RunRound(Drive& drive, const NodeBundles& bundles,
                v1::GroupBundles* (v1::NodeCommand::*field)(),
                std::function<void(const Answers&)> done);

  const Environment env_;
  CommandSender& sender_;
  Capacity& capacity_;
  Reconciler& reconciler_;
  GroupPlacer placer_;
  std::map<std::string, Drive> drives_;
  // A node's id, once for each round under way that it is part of.
  std::multiset<std::string> in_rounds_;
  WorkQueue queue_;
  WeakCallbackGuard guard_;
};

}  // namespace gcs::control
