#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "storage/blob/options.h"

namespace gcs::blob {

// Runs a profile's `credential_process` without a shell, for a minute at most, and returns what it
// has printed. An error has what it said on its standard error.
absl::StatusOr<std::string> RunCredentialProcess(const Options& options, absl::string_view command);

}  // namespace gcs::blob
