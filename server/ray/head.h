#pragma once

#include "gcs/v1/kv.pb.h"
#include "server/ray/config/settings.h"

namespace gcs::ray {

// A head whose server is only a standby asks the leader this, and checks the encoded answer.
const google::protobuf::Message& ReleaseQuestion();
absl::Status CheckLeadersRelease(const Settings& settings, const std::string& answer);

// What a starting head expects its server to have stored, even if that is only a standby.
std::vector<v1::PutKeyRequest> KeysOfNewHead(const Settings& settings);

}  // namespace gcs::ray
