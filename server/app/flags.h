#pragma once

#include <variant>

#include "server/app/settings.h"

namespace gcs {

// The settings, or the code to exit with after help or an error has been printed.
std::variant<ServerSettings, int> ParseServerFlags(int argc, const char* const* argv);

// For a server that Ray starts: applies the GCS_ variables of the store, HTTP, checkpoints,
// history and limits.
absl::Status ReadOwnVariables(ServerSettings& settings);

// Adds to the store's URL what the environment and the other settings say of it, and
// `password_file` if it has none.
void CompleteStore(const std::string& password_file, ServerSettings& settings);

}  // namespace gcs
