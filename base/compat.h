#pragma once

#include <google/protobuf/stubs/common.h>

#include <string>

#include "absl/base/config.h"
#include "absl/strings/escaping.h"

#if GOOGLE_PROTOBUF_VERSION >= 4022000
#include <utf8_validity.h>
#endif

// The calls that differ between the versions of Protobuf and Abseil that we are built with: those
// of Debian 12 and 13, and the current ones that an application may bring to the client library.
namespace gcs::compat {

inline bool IsUtf8(absl::string_view bytes) {
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  return utf8_range::IsStructurallyValid(bytes);
#else
  return google::protobuf::internal::IsStructurallyValidUTF8(bytes.data(),
                                                             static_cast<int>(bytes.size()));
#endif
}

// `digits` must be pairs of hexadecimal digits.
inline std::string HexToBytes(absl::string_view digits) {
#if defined(ABSL_LTS_RELEASE_VERSION) && ABSL_LTS_RELEASE_VERSION < 20240722
  return absl::HexStringToBytes(digits);
#else
  std::string bytes;
  return absl::HexStringToBytes(digits, &bytes) ? bytes : "";
#endif
}

}  // namespace gcs::compat
