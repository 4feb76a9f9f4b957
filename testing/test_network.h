#pragma once

#include <list>
#include <memory>

#include "base/async/event_loop.h"
#include "client/internal/transport.h"

namespace gcs {

namespace access {
struct Credential;
}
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
  // Nothing gets through either way, and nobody is told. Break the streams to end that.
  bool hangs = false;
  size_t frames_to_server = 0;
  // Who new streams are taken to be from. Null for a caller with every right.
  std::shared_ptr<const access::Credential> credential;
  bool refuses_token = false;
  // As an older server does.
  bool hides_capabilities = false;

 private:
  class Pipe;

  EventLoop& loop_;
  rpc::Dispatcher* server_ = nullptr;
  std::list<std::weak_ptr<Pipe>> pipes_;
};

}  // namespace gcs
