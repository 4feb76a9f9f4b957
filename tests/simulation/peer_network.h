#pragma once

#include "server/ray/raylet/peer_transport.h"
#include "tests/simulation/universe.h"

namespace gcs::simulation {

// Carries the servers' calls to raylets and workers, each on a way of its own, so that they
// overtake one another. It stands in for gRPC.
class PeerNetwork {
 public:
  using Answer = std::function<void(const absl::StatusOr<std::string>&)>;
  // Takes a call at a port. It may answer at any time, once.
  using Peer = std::function<void(const std::string& method, const std::string& request, Answer)>;

  explicit PeerNetwork(Universe& universe) : universe_(universe) {}

  // For one process, and no longer than its loop exists.
  std::unique_ptr<ray::PeerTransport> Join(Loop& loop);

  void Listen(int port, Peer peer) { ports_[port].peer = std::move(peer); }
  bool IsListening(int port) const { return ports_.contains(port); }
  // Its open calls fail, and so do all later ones.
  void Close(int port);
  // Meanwhile its calls wait, in the order of their arrival.
  void SetFrozen(int port, bool frozen);

  // Whether calls now and then fail, with any code: unsent, after their work, or just before it.
  bool is_flaky = false;

 private:
  class Transport;
  struct Port {
    Peer peer;
    bool is_frozen = false;
    std::vector<Work> held;
    std::map<uint64_t, Answer> open;
  };

  void Send(int port, const std::string& method, const std::string& request, Answer answer);
  void Deliver(int port, const std::string& method, const std::string& request, Answer answer);

  Universe& universe_;
  std::map<int, Port> ports_;
  uint64_t delivered_ = 0;
};

}  // namespace gcs::simulation
