#pragma once

#include <map>
#include <string>
#include <vector>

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

  // For a node that has refused what it seemed to have room for: takes its report at its word.
  void TrustReport(const std::string& node_id);

  size_t size() const { return entries_.size(); }

 private:
  struct Entry {
    NodeCapacity host;
    // Decoded when it is needed, since most reports are replaced before that.
    state::Row unread_report;
  };

  void CountGroup(const v1::PlacementGroup& group, int sign);
  void CountActor(const v1::Actor& actor, int sign);
  void Count(const std::string& node_id, const Amounts& amounts, int sign);
  static const NodeCapacity& Read(Entry& entry);

  Work on_change_;
  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace gcs::control
