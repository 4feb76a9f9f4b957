#pragma once

#include "absl/status/status.h"

// A child of fork has none of a client's threads, and shares gRPC's sockets with its parent.
namespace gcs::client {

// Exists as long as a client does.
class ForkWatch {
 public:
  ForkWatch();
  ForkWatch(const ForkWatch&) = delete;
  ForkWatch& operator=(const ForkWatch&) = delete;
  ~ForkWatch();
};

// Whether this process was forked while a ForkWatch existed. Any lock may then be held for ever.
bool IsForked();
absl::Status Forked();

}  // namespace gcs::client
