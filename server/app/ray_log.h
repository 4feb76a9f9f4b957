#pragma once

#include <string>

#include "absl/status/status.h"

namespace gcs::ray {

// Gives the log Ray's form, level and rotation. Every line goes to standard output, and errors and
// crashes to standard error, which Ray shows to drivers. The two paths, if given, replace those
// streams.
absl::Status SetUpLogs(const std::string& out_path, const std::string& error_path);

}  // namespace gcs::ray
