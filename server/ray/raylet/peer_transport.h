#pragma once

#include <memory>

#include "base/async/event.h"
#include "base/host_port.h"
#include "google/protobuf/descriptor.h"
#include "grpcpp/support/byte_buffer.h"
#include "server/ray/config/settings.h"

namespace gcs::ray {

// How the server's calls reach raylets and workers: through gRPC, or through a test's own network.
// It belongs to the loop, and tries nothing twice.
class PeerTransport {
 public:
  // The encoded reply. A peer's own error is ABORTED, with its text.
  using Done = std::function<void(absl::StatusOr<std::string>)>;

  // The way to one address.
  class Channel {
   public:
    virtual ~Channel() = default;
    // `done` runs after this has returned, unless the handle is destroyed first, which cancels the
    // call. The handle may outlive the channel.
    virtual Handle Call(const google::protobuf::MethodDescriptor& method,
                        const grpc::ByteBuffer& request, absl::Duration timeout, Done done) = 0;
  };

  virtual ~PeerTransport() = default;
  virtual std::shared_ptr<Channel> Connect(const HostPort& address, const RayConfig& config) = 0;
};

}  // namespace gcs::ray
