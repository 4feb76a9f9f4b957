#pragma once

#include <map>
#include <string>
#include <vector>

#include "storage/blob/http/http.h"

namespace gcs::blob {

// The settings of each section of ~/.aws/config or ~/.aws/credentials, by the section's heading.
// One that is indented under "s3 =" is named as in "s3.addressing_style".
absl::StatusOr<std::map<std::string, Fields>> ParseAwsFile(absl::string_view text);

// As a shell splits a command, with quotes and backslashes, but without expanding anything.
absl::StatusOr<std::vector<std::string>> SplitWords(absl::string_view text);

}  // namespace gcs::blob
