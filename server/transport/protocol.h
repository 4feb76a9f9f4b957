#pragma once

#include <memory>

#include "server/transport/server_call.h"

namespace gcs::rpc {

// Services other than gcs.v1 that share the port, which are Ray's. Call it on the loop.
class Protocol {
 public:
  virtual ~Protocol() = default;

  virtual bool Serves(absl::string_view path) const = 0;
  // As a ServerCall::Router.
  virtual std::unique_ptr<ServerCall::Handler> Serve(ServerCall& call) = 0;
};

}  // namespace gcs::rpc
