#pragma once

#include "net/tls.h"
#include "server/ray/raylet/peer_transport.h"
#include "server/transport/io_threads.h"

namespace gcs::ray {

// Its calls present `token`, unless that is empty. The threads must outlive them.
std::unique_ptr<PeerTransport> MakeGrpcPeerTransport(rpc::IoThreads& threads,
                                                     const std::string& token,
                                                     ClientCredentials credentials);

}  // namespace gcs::ray
