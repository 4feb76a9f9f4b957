#pragma once

#include <atomic>

#include "server/transport/grpc_call.h"

namespace gcs::rpc {

// Takes a gRPC server's calls and gives them to a router on the loop, in the order in which gRPC
// has them, except that probes and heartbeats pass the others.
class Acceptor {
 public:
  // The server must have a generic service, or it would take the calls itself. While `most_waiting`
  // calls wait for the loop, further ones end with UNAVAILABLE.
  Acceptor(IoThreads& threads, grpc_server* server, ServerCall::Router router, size_t most_waiting);

  // Call it on the loop, where `on_end` runs once the server has shut down and the router has had
  // every call. This and the server must last until then.
  void Start(Work on_end);

 private:
  // These run on the first I/O thread, if there is one.
  void AcceptNext();
  void Admit(std::shared_ptr<GrpcCall> call);
  void RunOnLoop(Work work, bool is_urgent);

  IoThreads& threads_;
  grpc_server* const server_;
  const ServerCall::Router router_;
  const size_t most_waiting_;
  std::atomic<size_t> waiting_ = 0;
  Work on_end_;
};

}  // namespace gcs::rpc
