#pragma once

#include <google/protobuf/message.h>

#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "server/transport/io_threads.h"
#include "server/transport/listen_options.h"

namespace gcs::rpc {

class Dispatcher;
class Protocol;

// The server's one port, and the loop on which everything behind it runs. It checks each call's
// token, and routes it: on a leader to gcs.v1 or to Ray's front, and otherwise to the Standby.
class GrpcServer {
 public:
  // Until Serve, calls are treated as by a standby. `trouble` says why the store cannot be reached,
  // if so.
  static absl::StatusOr<std::unique_ptr<GrpcServer>> Listen(const ListenOptions& options,
                                                            std::function<absl::Status()> trouble);
  virtual ~GrpcServer() = default;

  // With the port that was picked, if it was given as 0.
  virtual HostPort address() const = 0;
  virtual GrpcLoop& loop() = 0;
  virtual IoThreads& io_threads() = 0;

  // Call these on the loop. The arguments must outlive Run.

  // From now on the server can tell its status.
  virtual void Attach(Dispatcher& dispatcher) = 0;
  virtual void OnLeaderSeen(const std::string& address) = 0;
  // Makes a unary call to the leader that was last seen, and yields the encoded reply. The tag
  // may be empty.
  virtual void CallLeader(const google::protobuf::Message& request, const std::string& head_tag,
                          std::function<void(const absl::StatusOr<std::string>&)> done) = 0;
  // The server leads. Call it once, after Attach.
  virtual void Serve(Protocol& other) = 0;

  // Closes the port and every connection, so that each open call ends with UNAVAILABLE, and then
  // has Run return. The protocols must have ended their own outgoing calls.
  virtual void Stop() = 0;

  // Runs the loop on this thread until Stop.
  virtual void Run() = 0;
};

}  // namespace gcs::rpc
