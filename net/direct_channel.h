#pragma once

#include <grpcpp/support/channel_arguments.h>

namespace gcs {

// For a channel whose connection is its own and closes with it, and that neither takes a proxy from
// the environment nor repeats calls.
inline grpc::ChannelArguments DirectChannelArguments() {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  return arguments;
}

}  // namespace gcs
