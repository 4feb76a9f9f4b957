#pragma once

#include <map>

#include "absl/status/statusor.h"
#include "server/access/identity.h"

namespace gcs::access {

// The identities of an --identities-file, by their tokens. An error repeats no token.
absl::StatusOr<std::map<std::string, Identity>> ParseIdentities(const std::string& text);

}  // namespace gcs::access
