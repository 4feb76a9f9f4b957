#pragma once

#include <google/protobuf/descriptor.h>

#include <functional>
#include <optional>
#include <string>

#include "absl/time/time.h"
#include "accessors/subscription.h"
#include "client/internal/delivery.h"

namespace gcs::client {

// One subscription, as the application asked for it.
struct Watch {
  const google::protobuf::MethodDescriptor* method;
  // Encodes the request, with this cursor or without any.
  std::function<std::string(const std::optional<v1::Cursor>&)> encode_request;
  SubscribeOptions options;
  // False for messages, which have no identity and are never deleted.
  bool has_records;
  absl::Duration timeout;
  // The record comes encoded.
  ChangeCallback<std::string> on_change;
  StatusCallback done;
  Gate gate{};
};

}  // namespace gcs::client
