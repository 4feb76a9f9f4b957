#pragma once

#include <vector>

#include "absl/strings/string_view.h"
#include "grpcpp/support/byte_buffer.h"

// gRPC's `deflate` encoding, which is zlib's format, for messages that have most of their bytes in
// common. gRPC itself would compress each anew.
namespace gcs::rpc {

// Bytes that are compressed once, and refer to nothing before them.
struct DeflatedPiece {
  grpc::Slice blocks;
  size_t plain_size;
  uint64_t checksum;
};

DeflatedPiece Deflate(absl::string_view plain);

// Joins compressed and plain pieces into one message, and copies none of them.
class MessageJoiner {
 public:
  void Add(const DeflatedPiece& piece);
  void Add(const grpc::Slice& plain);

  size_t plain_size() const { return plain_size_; }
  // It is if any piece is.
  bool is_deflated() const { return is_deflated_; }
  grpc::ByteBuffer Join() const;

 private:
  // The pieces must outlast the joiner.
  struct Part {
    const DeflatedPiece* deflated;
    const grpc::Slice* plain;
  };

  std::vector<Part> parts_;
  size_t plain_size_ = 0;
  bool is_deflated_ = false;
};

}  // namespace gcs::rpc
