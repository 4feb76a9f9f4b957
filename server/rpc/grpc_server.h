#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "base/event_loop.h"
#include "base/host_port.h"

namespace gcs::rpc {

class Dispatcher;

// The port, and the loop on which everything behind it runs.
class GrpcServer {
 public:
  // Calls that arrive wait until Serve.
  static absl::StatusOr<std::unique_ptr<GrpcServer>> Listen(const HostPort& address);
  virtual ~GrpcServer() = default;

  // With the port that was picked, if it was given as 0.
  virtual HostPort address() const = 0;
  virtual EventLoop& loop() = 0;

  // Call it on the loop, at most once. The dispatcher must outlive Run.
  virtual void Serve(Dispatcher& dispatcher) = 0;

  // Runs the loop on this thread until Shutdown.
  virtual void Run() = 0;
  // Cancels every call and makes Run return. Call it from another thread.
  virtual void Shutdown() = 0;
};

}  // namespace gcs::rpc
