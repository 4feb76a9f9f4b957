#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace gcs::cli {

// Runs `program`, which is looked for on PATH unless it has a slash, and returns its standard
// output. `arguments` begin with the name that it runs under. It is an error if it does not exit
// with 0.
absl::StatusOr<std::string> OutputOf(const std::string& program,
                                     const std::vector<std::string>& arguments);

}  // namespace gcs::cli
