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

// Passes each raylet's latest view of its resources on to all the others, which choose where tasks
// run by them, and into the core. It keeps only the latest from each, so a slow stream costs no
// memory. It belongs to the loop.
class Syncer {
 public:
  static constexpr char kPath[] = "/ray.rpc.syncer.RaySyncer/StartSync";

  Syncer(const Shared& shared, HealthChecker& health, Drains& drains);

  std::unique_ptr<rpc::ServerCall::Handler> Serve(rpc::ServerCall& call);

  // Stops passing on what the node has said. Call it before its Raylet is destroyed.
  void Forget(const std::string& node_id);

 private:
  class Stream;

  void Accept(const Stream& source, wire::syncer::RaySyncMessage message);
  void Apply(const std::string& node_id, Raylet& raylet,
             wire::syncer::ResourceViewSyncMessage view);

  void FlushSoon();
  void Flush();

  const Shared shared_;
  const bool is_batched_;  // Otherwise each read and write is one RaySyncMessage.
  HealthChecker& health_;
  Drains& drains_;
  std::map<std::string, Stream*> streams_;

  // The raylets' latest messages, in the order of their arrival. Each stream is a position in this.
  absl::btree_map<uint64_t, const Raylet::SyncMessage*> news_;
  uint64_t last_number_ = 0;  // Streams take theirs from it too.
  absl::Duration next_flush_;

  Timer flush_;
};

}  // namespace gcs::ray
