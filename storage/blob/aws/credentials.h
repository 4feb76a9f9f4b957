#pragma once

#include "storage/blob/aws/signature.h"
#include "storage/blob/http/http.h"

namespace gcs::blob {

// One attempt, with the first source that is set up: the environment, a role, web identity, the
// profile, the container, the instance. It reads each file anew, since they are rotated.
absl::StatusOr<AwsCredentials> FetchAwsCredentials(Http& http);

}  // namespace gcs::blob
