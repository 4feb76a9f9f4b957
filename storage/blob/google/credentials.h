#pragma once

#include <string>

#include "storage/blob/http/http.h"

namespace gcs::blob {

struct GoogleCredentials {
  // Empty for an emulator that needs none.
  std::string token;
  absl::Time expiry = absl::InfiniteFuture();
  std::string quota_project{};
};

// One attempt, with the first source that is set up, in Google's order. For an emulator, Google is
// not asked unless GOOGLE_APPLICATION_CREDENTIALS says so.
absl::StatusOr<GoogleCredentials> FetchGoogleCredentials(Http& http, bool is_for_emulator);

}  // namespace gcs::blob
