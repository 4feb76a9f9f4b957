#pragma once

#include <memory>

#include "base/grpc_loop.h"
#include "client/transport.h"

namespace gcs::client {

std::unique_ptr<Transport> MakeGrpcTransport(GrpcLoop& loop);

}  // namespace gcs::client
