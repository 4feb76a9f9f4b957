#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#define GCS_RETURN_IF_ERROR(expression)                                        \
  do {                                                                         \
    if (absl::Status failure_ = (expression); !failure_.ok()) return failure_; \
  } while (false)

// GCS_ASSIGN_OR_RETURN(auto value, Call()) returns Call's error, or else declares `value`.
#define GCS_ASSIGN_OR_RETURN(target, expression) \
  GCS_ASSIGN_OR_RETURN_VIA(GCS_JOIN(result_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define GCS_ASSIGN_OR_RETURN_VIA(result, target, expression) \
  auto result = (expression);                                \
  if (!result.ok()) return std::move(result).status();       \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define GCS_JOIN(a, b) GCS_JOIN_EXPANDED(a, b)
#define GCS_JOIN_EXPANDED(a, b) a##b

namespace gcs {

// A status with `code`, whose message is `parts` joined together.
template <typename... Parts>
absl::Status Error(absl::StatusCode code, const Parts&... parts) {
  return absl::Status(code, absl::StrCat(parts...));
}

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return Error(absl::StatusCode::kInvalidArgument, parts...);
}

template <typename... Parts>
absl::Status NotFound(const Parts&... parts) {
  return Error(absl::StatusCode::kNotFound, parts...);
}

template <typename... Parts>
absl::Status AlreadyExists(const Parts&... parts) {
  return Error(absl::StatusCode::kAlreadyExists, parts...);
}

template <typename... Parts>
absl::Status FailedPrecondition(const Parts&... parts) {
  return Error(absl::StatusCode::kFailedPrecondition, parts...);
}

template <typename... Parts>
absl::Status Aborted(const Parts&... parts) {
  return Error(absl::StatusCode::kAborted, parts...);
}

template <typename... Parts>
absl::Status Exhausted(const Parts&... parts) {
  return Error(absl::StatusCode::kResourceExhausted, parts...);
}

template <typename... Parts>
absl::Status Unavailable(const Parts&... parts) {
  return Error(absl::StatusCode::kUnavailable, parts...);
}

template <typename... Parts>
absl::Status DataLoss(const Parts&... parts) {
  return Error(absl::StatusCode::kDataLoss, parts...);
}

// `status` with "context: " before its message. OK stays OK.
inline absl::Status Within(absl::string_view context, const absl::Status& status) {
  return status.ok() ? status : Error(status.code(), context, ": ", status.message());
}

}  // namespace gcs
