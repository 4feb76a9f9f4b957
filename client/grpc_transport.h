#pragma once

#include <memory>

#include "base/grpc_loop.h"
#include "base/tls.h"
#include "client/transport.h"

namespace gcs::client {

// `token` may be empty.
absl::StatusOr<std::unique_ptr<Transport>> MakeGrpcTransport(GrpcLoop& loop, std::string token,
                                                             const TlsFiles& tls);

}  // namespace gcs::client
