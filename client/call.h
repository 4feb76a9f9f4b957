#pragma once

#include <google/protobuf/descriptor.h>

#include <string>

#include "absl/time/time.h"
#include "client/delivery.h"
#include "proto/methods.h"

namespace gcs::client {

struct Call {
  const google::protobuf::MethodDescriptor* method = nullptr;
  v1::MethodKind kind = v1::METHOD_KIND_UNSPECIFIED;
  std::string request{};
  absl::Duration timeout = absl::InfiniteDuration();
  // Both may be null. The first runs on the loop, and then the second on the executor.
  Completion on_loop{};
  Completion done{};
};

template <typename Request>
Call CallFor(const Request& request) {
  static const v1::MethodKind kind = KindOf(MethodTaking<Request>());
  return {&MethodTaking<Request>(), kind, request.SerializeAsString()};
}

}  // namespace gcs::client
