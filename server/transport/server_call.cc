#include "server/transport/server_call.h"

#include "base/status.h"
#include "grpcpp/support/proto_buffer_reader.h"

namespace gcs::rpc {

absl::Status ParseRequest(grpc::ByteBuffer& encoded, google::protobuf::Message& request,
                          const control::RequestLimits& limits) {
  if (const size_t size = encoded.Length(); limits.Concern(size)) {
    grpc::ProtoBufferReader bytes(&encoded);
    GCS_RETURN_IF_ERROR(control::CheckRequest(*request.GetDescriptor(), limits, bytes, size));
  }
  return Parse(encoded, request) ? absl::OkStatus() : control::MalformedRequest(request);
}

}  // namespace gcs::rpc
