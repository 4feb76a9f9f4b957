#pragma once

#include <string>

#include "storage/blob/http/http.h"

namespace gcs::blob {

struct AwsCredentials {
  std::string key_id;
  std::string secret;
  std::string session_token{};
  absl::Time expiry = absl::InfiniteFuture();
};

struct AwsRequest {
  std::string method;
  Endpoint endpoint;
  std::string path;  // After the endpoint's, from its first slash on and without escapes.
  Fields query{};
  Fields headers{};
  absl::string_view body{};
};

// With Signature Version 4, over the body and every header.
HttpRequest Sign(AwsRequest request, absl::string_view service, absl::string_view region,
                 const AwsCredentials& credentials, absl::Time now);

}  // namespace gcs::blob
