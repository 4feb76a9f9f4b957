#pragma once

#include <memory>

#include "../accessors/accessors.h"
#include "absl/status/statusor.h"
#include "options.h"

namespace gcs {

// A connection to the control store. It finds the server again by itself, repeats unanswered calls
// so that each write applies once, and carries subscriptions over. It never ends the process.
//
// Any thread may destroy it, also from a callback. Unfinished calls then complete with CANCELLED,
// and no change callback starts afterwards. With the default executor, and from outside a callback,
// the destructor returns only when every callback has.
//
// It does not survive a fork. In the child, each call and each Connect fails at once with
// FAILED_PRECONDITION, on the caller's thread. Fork before the first Connect, or exec.
class GcsClient : public Accessors {
 public:
  // UNAVAILABLE, with the addresses and the cause, if no server answers in `connect_timeout`.
  // UNAUTHENTICATED if one refuses the token.
  static absl::StatusOr<std::unique_ptr<GcsClient>> Connect(ClientOptions options = {});

  virtual ConnectionState state() const { return ConnectionState::kConnected; }
};

}  // namespace gcs
