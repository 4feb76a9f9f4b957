#pragma once

#include <functional>
#include <memory>
#include <string>

#include "server/transport/forwarder.h"
#include "server/transport/leader_wait_queue.h"
#include "server/transport/server_call.h"

namespace gcs::rpc {

inline constexpr char kSessionPath[] = "/gcs.v1.SessionService/Connect";

// Routes the calls that reach a server which does not lead. Our own client is told where the leader
// is, any other call is forwarded there, and both wait while there is none. No call is forwarded
// twice. It belongs to the loop.
class Standby {
 public:
  struct Routers {
    // For when this server has come to lead.
    ServerCall::Router as_leader;
    // For a call that asks about this very server.
    ServerCall::Router as_standby;
  };

  // `trouble` is as for LeaderWaitQueue.
  Standby(IoThreads& threads, ClientCredentials credentials, Routers routers,
          std::function<absl::Status()> trouble);

  // As a ServerCall::Router.
  std::unique_ptr<ServerCall::Handler> Route(ServerCall& call);

  void OnLeaderSeen(const std::string& address);
  void OnLeading();

  Forwarder& forwarder() { return forwarder_; }

 private:
  class WaitingCall;

  const Routers routers_;
  Forwarder forwarder_;
  LeaderWaitQueue wait_queue_;
  bool leads_ = false;
};

}  // namespace gcs::rpc
