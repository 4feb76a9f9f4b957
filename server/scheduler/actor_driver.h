#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "base/retry_delay.h"
#include "gcs/v1/command.pb.h"
#include "server/scheduler/capacity.h"
#include "server/scheduler/reconciler.h"
#include "server/scheduler/work_queue.h"
#include "server/scheduler/worker_stopper.h"

namespace gcs::control {

// Creates and restarts the actors that the server manages. It acts on their durable records alone,
// so a server that has restarted simply goes on, and it checks each node's answer against the
// record as it is by then. A worker is stored in the record before the actor is started there, so
// no incarnation runs twice. It belongs to the loop.
//
//   PENDING_CREATION or RESTARTING, without a worker: lease one, following redirects, and store it
//   PENDING_CREATION or RESTARTING, with a worker: start the actor there, and store that it is
//   ALIVE
class ActorDriver {
 public:
  ActorDriver(const Environment& env, CommandSender& sender, Capacity& capacity,
              Reconciler& reconciler, WorkerStopper& stopper);

  void Start() { queue_.Start(); }
  void OnActor(const state::Change& change);

  // Looks again at the actors for which no node had room.
  void Unpark() { queue_.Unpark(); }

  // The node that has been asked for the actor's worker, and has not answered. Empty if none has.
  std::string AskedNode(const std::string& actor_id) const {
    const auto drive = drives_.find(actor_id);
    return drive == drives_.end() || !drive->second.lease ? "" : drive->second.lease->node_id;
  }

 private:
  // Actors are looked at in the order in which they came to need a worker.
  using Item = WorkQueue::Item;

  struct Lease {
    std::string id;
    std::string node_id;
    v1::NodeRuntime runtime;
    bool redirected;
  };

  // The work on one incarnation of an actor.
  struct Drive {
    uint64_t num_restarts;
    Item item;
    RetryDelay backoff{absl::Milliseconds(2), absl::Milliseconds(500), 2};
    std::optional<Timer> retry{};
    std::optional<Lease> lease{};
    std::optional<Capacity::Hold> hold{};
    bool starting = false;
  };

  void Advance(const std::string& actor_id);
  void Drop(const std::string& actor_id);
  void RetryLater(Drive& drive);
  void BeginPass();

  bool IsOpen(const NodeCapacity* host, v1::NodeRuntime runtime) const;
  // Null if none will do now.
  const NodeCapacity* ChooseNode(const v1::Actor& actor);
  // One of the nodes that will do, each as likely. `shape` is the same for actors that they suit.
  const NodeCapacity* ChooseAny(v1::NodeRuntime runtime, const std::string& shape,
                                absl::FunctionRef<bool(const NodeCapacity*)> will_do);
  void RequestLease(const v1::Actor& actor, Drive& drive, const NodeCapacity& host,
                    bool redirected);
  void CancelLease(const Lease& lease, Runtime::Done done);
  void OnLeaseFailed(const std::string& actor_id, const Lease& lease);
  void OnLeased(const std::string& actor_id, const Lease& lease, const v1::LeaseResult& result);

  void StartOnWorker(const v1::Actor& actor);

  const Environment env_;
  CommandSender& sender_;
  Capacity& capacity_;
  Reconciler& reconciler_;
  WorkerStopper& stopper_;
  std::map<std::string, Drive> drives_;
  // For this pass: the shapes that have found no node, and the groups that have been looked into.
  absl::flat_hash_set<std::string> homeless_;
  BundleCache bundles_;
  WorkQueue queue_;
  WeakCallbackGuard guard_;
};

}  // namespace gcs::control
