#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "base/grpc_loop.h"
#include "server/rpc/listen_options.h"

namespace gcs::rpc {

class Dispatcher;
class Protocol;

// The port, and the loop on which everything behind it runs.
class GrpcServer {
 public:
  // Calls that arrive wait until Serve.
  static absl::StatusOr<std::unique_ptr<GrpcServer>> Listen(const ListenOptions& options);
  virtual ~GrpcServer() = default;

  // With the port that was picked, if it was given as 0.
  virtual HostPort address() const = 0;
  virtual GrpcLoop& loop() = 0;

  // Call these on the loop, at most once. The arguments must outlive Run.
  virtual void Serve(Dispatcher& dispatcher) = 0;
  // Before Serve.
  virtual void AddProtocol(Protocol& protocol) = 0;

  // Runs the loop on this thread until Shutdown.
  virtual void Run() = 0;
  // Cancels every call and makes Run return. Call it from another thread.
  virtual void Shutdown() = 0;
};

}  // namespace gcs::rpc
