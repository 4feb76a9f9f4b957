#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace gcs::rpc {

// Ray's clients know a refusal by its first words.
inline absl::Status WrongToken() {
  return absl::UnauthenticatedError(
      "InvalidAuthToken: Authentication token is missing or incorrect");
}

// A service outside the server that judges callers' tokens, and gives the server its own. It
// remembers good tokens for a while. Any thread may use it.
class TokenAuthority {
 public:
  enum class Memory {
    kUnknown,
    kGood,
    // Still good, and to be reviewed soon so that no call has to wait for that. It is said once.
    kDue,
  };

  virtual ~TokenAuthority() = default;

  // Both take the value of the authorization header. The first is quick.
  virtual Memory Recall(absl::string_view authorization) = 0;
  // It blocks. WrongToken if the token is refused, and UNAVAILABLE if there is no verdict.
  virtual absl::Status Review(absl::string_view authorization) = 0;

  virtual std::string OwnToken() = 0;
};

}  // namespace gcs::rpc
