#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "base/limits.h"
#include "google/protobuf/io/zero_copy_stream.h"
#include "google/protobuf/message.h"

namespace gcs::control {

// What a method's request may hold. Parsing can blow two bytes up to hundreds, so these are checked
// on the encoded request.
struct RequestLimits {
  // Past any one record, and past the keys of a multi-get.
  size_t bytes = 17 * kMiB;
  // The most elements of a repeated field, by its number.
  std::vector<std::pair<int, int>> counts{};

  // Whether CheckRequest has anything to find in a request of this size.
  bool Concern(size_t size) const { return size > kLargeBytes || !counts.empty(); }
};

// How much more memory than its encoded size any request may take once it is parsed.
inline constexpr size_t kMaxExpansionBytes = 256 * kMiB;

// INVALID_ARGUMENT for a request of `size` bytes that is past a limit. It takes constant memory.
// A malformed request passes, and is left to the parser.
absl::Status CheckRequest(const google::protobuf::Descriptor& type, const RequestLimits& limits,
                          google::protobuf::io::ZeroCopyInputStream& request, size_t size);

// CheckRequest, and then the parser.
absl::Status ParseRequest(const std::string& encoded, const RequestLimits& limits,
                          google::protobuf::Message& request);
absl::Status MalformedRequest(const google::protobuf::Message& request);

}  // namespace gcs::control
