#pragma once

#include "net/grpc_loop.h"
#include "net/tls.h"
#include "server/ray/raylet/peer_transport.h"

namespace gcs::ray {

// Its calls present `token`, unless that is empty. The loop must outlive them.
std::unique_ptr<PeerTransport> MakeGrpcPeerTransport(GrpcLoop& loop, std::string token,
                                                     ClientCredentials credentials);

}  // namespace gcs::ray
