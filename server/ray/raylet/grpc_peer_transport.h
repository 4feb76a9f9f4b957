#pragma once

#include "net/tls.h"
#include "server/ray/raylet/peer_transport.h"
#include "server/transport/io_threads.h"

namespace gcs::ray {

// Gives the token that a call presents, or an empty one for none. Any thread may call it.
using TokenSource = std::function<std::string()>;

// The threads must outlive its calls.
std::unique_ptr<PeerTransport> MakeGrpcPeerTransport(rpc::IoThreads& threads, TokenSource token,
                                                     ClientCredentials credentials);

}  // namespace gcs::ray
