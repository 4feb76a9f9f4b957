#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "client/internal/transport.h"
#include "tests/simulation/host.h"

namespace gcs::simulation {

// Joins clients to hosts with streams that keep their order, take their time and can break. It
// stands in for gRPC, and so for its keep-alive and a standby's forwarding too.
class Network final : public client::Transport {
 public:
  // The clients run on `clients`, which is never frozen.
  Network(Universe& universe, Loop& clients) : universe_(universe), clients_(clients) {}

  void Add(Host& host) { hosts_[host.address()] = &host; }
  std::unique_ptr<Stream> Open(const std::string& address, Listener& listener) override;

  // What is on its way in that stream is lost.
  void BreakOneStream();

 private:
  class Pipe;

  Universe& universe_;
  Loop& clients_;
  std::map<std::string, Host*> hosts_;
  std::vector<std::weak_ptr<Pipe>> pipes_;
};

}  // namespace gcs::simulation
