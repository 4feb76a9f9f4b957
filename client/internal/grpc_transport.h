#pragma once

#include <memory>

#include "client/internal/transport.h"
#include "net/grpc_loop.h"
#include "net/tls.h"

namespace gcs::client {

// `token` and `token_file` are as in ClientOptions.
absl::StatusOr<std::unique_ptr<Transport>> MakeGrpcTransport(GrpcLoop& loop, std::string token,
                                                             const TlsFiles& tls,
                                                             std::string token_file = "");

}  // namespace gcs::client
