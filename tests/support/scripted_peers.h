#pragma once

#include "net/grpc_bytes.h"
#include "server/ray/pubsub/channels.h"
#include "server/ray/raylet/peer_transport.h"

namespace gcs::ray {

// Raylets and workers that do nothing until the test answers for them.
class ScriptedPeers final : public PeerTransport {
 public:
  struct Call {
    int port;
    const google::protobuf::MethodDescriptor* method;
    std::string request;
    absl::Duration timeout;
    Done done;
  };

  std::shared_ptr<Channel> Connect(const HostPort& address, const RayConfig& /*config*/) override {
    return std::make_shared<Line>(*this, address.port);
  }

  // Those that are neither answered nor cancelled, oldest first.
  std::map<uint64_t, Call> open;

 private:
  class Line final : public Channel {
   public:
    Line(ScriptedPeers& peers, int port) : peers_(peers), port_(port) {}

    Handle Call(const google::protobuf::MethodDescriptor& method, const grpc::ByteBuffer& request,
                absl::Duration timeout, Done done) override {
      const uint64_t number = ++peers_.calls_made_;
      peers_.open[number] = {port_, &method, Flatten(request), timeout, std::move(done)};
      return Handle([&open = peers_.open, number] { open.erase(number); });
    }

   private:
    ScriptedPeers& peers_;
    const int port_;
  };

  uint64_t calls_made_ = 0;
};

}  // namespace gcs::ray
