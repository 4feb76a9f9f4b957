#pragma once

#include "server/access/identity.h"
#include "server/native/dispatcher.h"

namespace gcs::rpc {

// Runs the read that takes `request`, as RuleRunner::Look does. An identity's rights apply.
absl::Status ReadAtOnce(Dispatcher& dispatcher, const google::protobuf::Message& request,
                        google::protobuf::Message& reply,
                        const access::Identity* identity = nullptr);

}  // namespace gcs::rpc
