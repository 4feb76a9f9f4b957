#pragma once

#include <map>
#include <memory>
#include <string>

#include "absl/container/btree_map.h"
#include "ray/node.pb.h"
#include "ray/syncer.pb.h"
#include "server/ray/raylet/drains.h"
#include "server/ray/raylet/health_checker.h"
#include "server/transport/server_call.h"

namespace gcs::ray {

// Passes each raylet's latest view of its resources on to all the others, and into the core.
class Syncer {
 public:
  static constexpr char kPath[] = "/ray.rpc.syncer.RaySyncer/StartSync";

  Syncer(control::World& world, const RayRelease& release, HealthChecker& health, Drains& drains);

  std::unique_ptr<rpc::ServerCall::Handler> Serve(rpc::ServerCall& call);

  // Null if the node is dead, or has sent no view.
  const wire::NodeSnapshot* SnapshotOf(const std::string& node_id) const;

 private:
  class Stream;
  // The node that a message is from, and its type.
  using Subject = std::pair<std::string, wire::syncer::MessageType>;

  struct Latest {
    std::string node_id;
    int64_t version = -1;
    uint64_t number = 0;  // In `news_`.
    uint64_t source = 0;  // The stream that brought it.
    // Ready to be written. Where there are batches, several in a row make one that holds them all.
    std::string encoded;
  };

  void Accept(const Stream& source, wire::syncer::RaySyncMessage message);
  void Apply(const std::string& node_id, wire::syncer::ResourceViewSyncMessage view);
  void Forget(const std::string& node_id);
  void FlushSoon();
  void Flush();

  control::World& world_;
  const bool is_batched_;  // Otherwise each read and write is one RaySyncMessage.
  HealthChecker& health_;
  Drains& drains_;
  std::map<std::string, Stream*> streams_;
  std::map<Subject, Latest> latest_;
  // The same, in the order of their arrival. Each stream is a position in this.
  absl::btree_map<uint64_t, const Latest*> news_;
  uint64_t last_number_ = 0;  // Streams take theirs from it too.
  absl::Duration next_flush_;
  std::map<std::string, wire::NodeSnapshot> snapshots_;
  Timer flush_;
};

}  // namespace gcs::ray
