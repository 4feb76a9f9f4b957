#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "ray/node.pb.h"
#include "ray/syncer.pb.h"
#include "server/ray/drains.h"
#include "server/ray/probes.h"
#include "server/rpc/server_call.h"

namespace gcs::ray {

// Passes each raylet's latest view of its resources on to all the others, and into the core.
class Syncer {
 public:
  static constexpr char kPath[] = "/ray.rpc.syncer.RaySyncer/StartSync";

  Syncer(control::World& world, Probes& probes, Drains& drains);

  std::unique_ptr<rpc::ServerCall::Handler> Serve(rpc::ServerCall& call);

  // Null if the node is dead, or has sent no view.
  const wire::NodeSnapshot* SnapshotOf(const std::string& node_id) const;

 private:
  class Stream;
  // The node that a message is from, and its type.
  using Subject = std::pair<std::string, wire::syncer::MessageType>;

  struct Latest {
    int64_t version = -1;
    // As a batch that holds just it. Several in a row make a batch that holds them all.
    std::string encoded;
  };

  void Accept(const Stream& source, wire::syncer::RaySyncMessage message);
  void Apply(const std::string& node_id, wire::syncer::ResourceViewSyncMessage view);
  void Forget(const std::string& node_id);
  void Flush();

  control::World& world_;
  Probes& probes_;
  Drains& drains_;
  std::map<std::string, Stream*> streams_;
  std::map<Subject, Latest> latest_;
  std::map<std::string, wire::NodeSnapshot> snapshots_;
  Timer flush_;
};

}  // namespace gcs::ray
