#pragma once

#include <map>
#include <memory>
#include <string>

#include "ray/syncer.pb.h"
#include "server/ray/raylet/drains.h"
#include "server/ray/raylet/health_checker.h"
#include "server/ray/raylet/resource_view.h"
#include "server/ray/raylet/sync_relay.h"

namespace gcs::ray {

// Takes in each raylet's views of its resources. It passes them on to all the others, which choose
// where tasks run by them, and into the core. It belongs to the loop.
class Syncer {
 public:
  static constexpr char kPath[] = "/ray.rpc.syncer.RaySyncer/StartSync";

  Syncer(const Shared& shared, HealthChecker& health, Drains& drains);

  std::unique_ptr<rpc::ServerCall::Handler> Serve(rpc::ServerCall& call);

  // Begins to serve the stream that it has opened as a spare.
  void OnNewHead(const std::string& node_id);
  // Stops passing on what the node has said. Call it before its Raylet is destroyed.
  void Forget(const std::string& node_id);

 private:
  class Stream;
  class WaitingStream;

  absl::Status AcceptAll(const std::string& teller, grpc::ByteBuffer& bytes);
  void Accept(const std::string& teller, const wire::syncer::RaySyncMessage& message);
  void Apply(const std::string& node_id, ResourceView& view);

  const Shared shared_;
  const bool is_batched_;  // Otherwise each read and write is one RaySyncMessage.
  HealthChecker& health_;
  Drains& drains_;
  std::map<std::string, Stream*> streams_;
  std::multimap<std::string, rpc::ServerCall*> waiting_;
  SyncRelay relay_;
};

}  // namespace gcs::ray
