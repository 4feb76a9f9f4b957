#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>

#include "net/tls.h"
#include "server/transport/io_threads.h"
#include "server/transport/server_call.h"

namespace grpc {
class Channel;
}

namespace gcs::rpc {

// Marks a call that has been forwarded, so that it never is again.
inline constexpr char kForwardedKey[] = "gcs-forwarded";

// A proxy that carries calls of any protocol from a standby to the leader, for clients that cannot
// follow a hint. It passes their metadata on, and so their callers' tokens. When the leader
// changes, its calls end with UNAVAILABLE. It belongs to the loop.
class Forwarder {
 public:
  Forwarder(IoThreads& threads, ClientCredentials credentials)
      : threads_(threads), credentials_(std::move(credentials)) {}

  // Calls to any other leader end with UNAVAILABLE. An empty address stands for none.
  void SetLeader(const std::string& address);
  bool IsConnected() const;
  size_t open_calls() const { return relays_.size(); }

  // These two need a leader.
  std::unique_ptr<ServerCall::Handler> Forward(ServerCall& call);
  // A unary call of the standby's own, which yields the encoded reply. The token and the
  // tag may be empty.
  void Call(const std::string& path, const grpc::ByteBuffer& request, const std::string& token,
            const std::string& head_tag,
            std::function<void(const absl::StatusOr<std::string>&)> done);

 private:
  class Relay;
  class Handler;

  const std::shared_ptr<grpc::Channel>& Channel();

  IoThreads& threads_;
  ClientCredentials credentials_;
  std::string leader_;
  std::string reported_;  // The last that was logged as out of reach.
  std::shared_ptr<grpc::Channel> channel_;
  std::set<Relay*> relays_;
};

}  // namespace gcs::rpc
