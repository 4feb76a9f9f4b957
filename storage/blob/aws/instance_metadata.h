#pragma once

#include <string>

#include "storage/blob/aws/profiles.h"

namespace gcs::blob {

// The JSON with the credentials of this EC2 instance's role. It is the last source, so an error
// says that the others are absent too.
absl::StatusOr<std::string> FetchInstanceRole(Http& http, const AwsProfiles& profiles);

}  // namespace gcs::blob
