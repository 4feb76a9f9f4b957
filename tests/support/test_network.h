#pragma once

#include <list>
#include <memory>

#include "base/async/event_loop.h"
#include "client/internal/transport.h"

namespace gcs {

namespace rpc {
class Dispatcher;
}

// Joins clients to a server on one loop. Each frame is encoded, and takes one step to arrive.
class TestNetwork final : public client::Transport {
 public:
  explicit TestNetwork(EventLoop& loop) : loop_(loop) {}

  std::unique_ptr<Stream> Open(const std::string& address, Listener& listener) override;

  // Breaks every stream. With null, nobody can connect.
  void SetServer(rpc::Dispatcher* server);
  void BreakStreams() { SetServer(server_); }

  // The server's frames vanish.
  bool drops_replies = false;
  // Nobody can connect.
  bool partitioned = false;
  size_t frames_to_server = 0;

 private:
  class Pipe;

  EventLoop& loop_;
  rpc::Dispatcher* server_ = nullptr;
  std::list<std::weak_ptr<Pipe>> pipes_;
};

}  // namespace gcs
