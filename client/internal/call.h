#pragma once

#include <google/protobuf/descriptor.h>

#include <string>
#include <tuple>

#include "absl/time/time.h"
#include "base/limits.h"
#include "base/status.h"
#include "client/internal/delivery.h"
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
  // Not OK if the call cannot be sent.
  absl::Status refusal{};
  std::shared_ptr<const v1::Fence> fence{};
  // Whether a server without kApi2 would ignore a part of it.
  bool needs_api_2 = false;
  std::shared_ptr<const v1::Instant> at{};
};

template <typename Request>
Call CallFor(const Request& request) {
  static const v1::MethodKind kind = KindOf(MethodTaking<Request>());
  Call call{&MethodTaking<Request>(), kind};
  // Past 2 GiB, Protobuf would encode it as an empty request.
  if (const size_t size = request.ByteSizeLong(); size > kMaxRequestBytes) {
    call.refusal = Invalid("the request has ", size, " bytes; the limit is ", kMaxRequestBytes);
  } else {
    call.request.resize(size);
    std::ignore =
        request.SerializeWithCachedSizesToArray(reinterpret_cast<uint8_t*>(call.request.data()));
  }
  return call;
}

}  // namespace gcs::client
