#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/string_view.h"
#include "base/status.h"

namespace ray::rpc {}

// The conventions of Ray's protocol: its ids and its error codes.
namespace gcs::ray {

namespace wire = ::ray::rpc;

struct IdKind {
  const char* name;
  size_t size;
};

inline constexpr IdKind kJobId{"job", 4};
inline constexpr IdKind kActorId{"actor", 16};
inline constexpr IdKind kGroupId{"placement group", 18};
inline constexpr IdKind kTaskId{"task", 24};
inline constexpr IdKind kNodeId{"node", 28};
inline constexpr IdKind kWorkerId{"worker", 28};
inline constexpr IdKind kSubscriberId{"subscriber", 28};

// Ray writes "none" as all ones, and the core as an empty id. These two take Ray's form to the
// core's, and refuse any other length. The second also refuses "none".
absl::StatusOr<std::string> ReadId(IdKind kind, absl::string_view bytes);
absl::StatusOr<std::string> RequireId(IdKind kind, absl::string_view bytes);

inline std::string OrNil(IdKind kind, const std::string& id) {
  return id.empty() ? std::string(kind.size, '\xff') : id;
}

inline std::string Hex(absl::string_view id) { return absl::BytesToHexString(id); }

enum class Code {
  kOk = 0,
  kKeyError = 2,
  kInvalid = 4,
  kCreationTaskError = 16,
  kNotFound = 17,
  kSchedulingCancelled = 19,
  kAlreadyExists = 20,
  kInvalidArgument = 34,
  kGcsPassive = 38,
};

// An error that reaches Ray under this code.
absl::Status RayError(Code code, absl::string_view message);

// Any other error is kNotFound or kAlreadyExists if that is its own code, and otherwise kInvalid.
Code CodeOf(const absl::Status& status);

}  // namespace gcs::ray
