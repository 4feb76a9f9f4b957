#pragma once

#include "absl/status/statusor.h"
#include "server/app/settings.h"

namespace gcs {

// Whether the program has been started in the place of Ray's server.
bool IsRayServer(const char* program);

// Reads the flags and the environment that Ray starts its server with. It first sends the log where
// they say, so that an error can be reported there.
absl::StatusOr<ServerSettings> ParseRayFlags(int argc, const char* const* argv);

}  // namespace gcs
