#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "base/async/event_loop.h"
#include "base/random.h"
#include "gcs/v1/actor.pb.h"
#include "gcs/v1/group.pb.h"
#include "server/engine/record_events.h"
#include "server/scheduler/node_capacity.h"

namespace gcs::control {

// The live nodes with their labels and resources, less what the server has placed on them. A node's
// reports lag behind the server's commands, so without this two groups would be given the same
// room. It is derived from durable records and reports, and belongs to the loop.
class Capacity {
 public:
  // Counts resources as taken while it exists, for work whose outcome is not yet in a record.
  class Hold {
   public:
    Hold(Capacity& capacity, std::string node_id, Amounts amounts);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() { capacity_.Count(node_id_, amounts_, -1); }

   private:
    Capacity& capacity_;
    const std::string node_id_;
    const Amounts amounts_;
  };

  // `on_change` is called when there may be new room.
  explicit Capacity(Work on_change) : on_change_(std::move(on_change)) {}

  void OnNode(const NodeEvent& node);
  void OnReport(const state::Change& change);
  void OnGroup(const GroupEvent& group);
  void OnActor(const ActorEvent& actor);

  // These last until the next transaction is stored. The second gives null for any other node.
  std::vector<const NodeCapacity*> Nodes(v1::NodeRuntime runtime);
  const NodeCapacity* Find(const std::string& node_id);
  // Any node of any runtime, each as likely. Null if there is none.
  const NodeCapacity* Pick(Random& random);
  // Visits the nodes that have at least so much of the resource free, those with most first, for as
  // long as `visit` returns true.
  void ForEachWithRoom(const std::string& resource, int64_t amount,
                       absl::FunctionRef<bool(const NodeCapacity&)> visit);

  // For a node that has refused what it seemed to have room for: takes its report at its word.
  void TrustReport(const std::string& node_id);

  size_t size() const { return entries_.size(); }

 private:
  struct Entry {
    NodeCapacity host;
    size_t place = 0;  // In `listed_`.
  };

  // The nodes by how much of one resource they have free. The ids are the keys of `entries_`.
  struct Ranking {
    void Update(absl::string_view node_id, int64_t available);

    // With the amount negated, and without those that have none.
    absl::btree_set<std::pair<int64_t, absl::string_view>> order;
    absl::flat_hash_map<absl::string_view, int64_t> amounts;
  };

  void CountGroup(const v1::PlacementGroup& group, int sign);
  void CountActor(const v1::Actor& actor, int sign);
  void Count(const std::string& node_id, const Amounts& amounts, int sign);
  void Rank(const std::string& node_id, const NodeCapacity& host);

  Work on_change_;
  std::map<std::string, Entry, std::less<>> entries_;
  std::vector<Entry*> listed_;
  // For the resources that have been asked for lately.
  std::map<std::string, Ranking> rankings_;
};

}  // namespace gcs::control
