#pragma once

#include <memory>
#include <set>
#include <string>

#include "server/engine/role.h"
#include "server/transport/server_call.h"

// gRPC's health and reflection services. The library's own versions would bring threads that poll
// our sockets, and would not see methods that are served generically.
namespace gcs::rpc {

// Full names, such as "gcs.v1.AdminService". It must outlive the handlers.
using ServiceNames = std::set<std::string>;

inline constexpr char kHealthCheckPath[] = "/grpc.health.v1.Health/Check";

// Adds the names of these two.
void AddStandardServices(ServiceNames& services);

// Null if the call is for neither.
std::unique_ptr<ServerCall::Handler> ServeStandard(ServerCall& call, const ServiceNames& services,
                                                   EventLoop& loop, const control::Role& role);

}  // namespace gcs::rpc
