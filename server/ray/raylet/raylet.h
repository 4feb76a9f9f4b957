#pragma once

#include <array>
#include <optional>

#include "base/async/event_loop.h"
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

  // ResourceLoadPoller's.
  bool is_asked_for_load = false;

  // Syncer's.
  struct Sync {
    // Of the latest message of each type.
    std::array<int64_t, 2> versions{-1, -1};
    // ResourceView::capacity of the latest view.
    std::optional<uint64_t> capacity;
  } sync;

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
