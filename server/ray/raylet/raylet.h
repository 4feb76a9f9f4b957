#pragma once

#include <array>

#include "base/async/event_loop.h"
#include "ray/node.pb.h"
#include "ray/resource.pb.h"
#include "server/ray/convert/wire.h"
#include "server/ray/raylet/peer_transport.h"

namespace gcs::ray {

// All that the leader keeps in memory for one raylet. It exists from when the node's registration
// is durable until its death is, so a death leaves nothing behind. It belongs to the loop.
struct Raylet {
  // HealthChecker's.
  struct Health {
    std::optional<Timer> next_probe;
    uint64_t failures = 0;
    bool was_heard = false;
  } health;

  // ResourceLoadPoller's. Before the first answer, the node counts as empty.
  struct Load {
    wire::ResourcesData data;
    absl::Duration time;
    bool asking = false;
  } load;

  // Syncer's: the latest message of each type, and what the latest view says of the node's state.
  struct SyncMessage {
    std::string node_id;
    int64_t version = -1;
    uint64_t number = 0;  // Its place among the news.
    uint64_t source = 0;  // The stream that brought it.
    // Ready to be written. Where there are batches, several in a row make one that holds them all.
    std::string encoded;
  };
  std::array<SyncMessage, 2> sync_messages;
  std::optional<wire::NodeSnapshot> snapshot;

  // Peers'. Null before the first call.
  std::shared_ptr<PeerTransport::Channel> channel;
};

// The live raylets, by node id.
using Raylets = std::map<std::string, Raylet, std::less<>>;

// Null if there is none.
inline Raylet* FindRaylet(Raylets& raylets, absl::string_view node_id) {
  const auto found = raylets.find(node_id);
  return found == raylets.end() ? nullptr : &found->second;
}

}  // namespace gcs::ray
