#pragma once

#include <google/protobuf/message_lite.h>
#include <grpcpp/support/byte_buffer.h>

#include <string>

namespace gcs {

// Fixed, since gRPC would size it by answering each occasional message with a ping.
inline constexpr int kStreamWindowBytes = 1 << 20;

// Takes over `bytes` without copying them.
grpc::ByteBuffer ToBuffer(std::string bytes);
grpc::ByteBuffer ToBuffer(const google::protobuf::MessageLite& message);

std::string Flatten(const grpc::ByteBuffer& buffer);
// Empties `buffer`. Returns false if it held no such message.
bool Parse(grpc::ByteBuffer& buffer, google::protobuf::MessageLite& message);

}  // namespace gcs
