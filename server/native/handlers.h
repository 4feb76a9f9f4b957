#pragma once

#include <memory>

#include "server/native/access.h"
#include "server/native/dispatcher.h"
#include "server/transport/server_call.h"

namespace gcs::rpc {

// Serves a method of gcs.v1 as an ordinary unary or server-streaming call.
std::unique_ptr<ServerCall::Handler> ServeMethod(ServerCall& call, Dispatcher& dispatcher,
                                                 Method& method, const Caller& caller);

// Serves SessionService.Connect.
std::unique_ptr<ServerCall::Handler> ServeSession(ServerCall& call, Dispatcher& dispatcher,
                                                  const Caller& caller);

}  // namespace gcs::rpc
