#pragma once

#include "absl/status/status.h"

namespace gcs::control {
struct Rule;
}

namespace gcs::rpc {

// What a caller may do.
enum class Access {
  kFull,
  // With the read-only token.
  kRead,
  // On a standby.
  kStatus,
};

absl::Status CheckAccess(Access access, const control::Rule& rule);

// Whether it is the one that every server answers for itself.
bool IsStatus(const control::Rule& rule);

}  // namespace gcs::rpc
