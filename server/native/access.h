#pragma once

#include <memory>

#include "absl/status/status.h"
#include "server/access/identities.h"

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

struct Caller {
  // Whether it has to connect again, and present its token anew.
  bool is_retired() const { return credential && credential->is_retired; }

  Access access = Access::kFull;
  // If set, its identity's rights apply as well.
  std::shared_ptr<const access::Credential> credential{};
  // For the history. Either may be empty.
  std::string name{};
  std::string address{};
};

inline absl::Status Retired() {
  return absl::UnavailableError("the server's entry for this token has changed; connect again");
}

absl::Status CheckAccess(Access access, const control::Rule& rule);

// Whether it is the one that every server answers for itself.
bool IsStatus(const control::Rule& rule);

}  // namespace gcs::rpc
