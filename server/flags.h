#pragma once

#include <variant>

#include "server/settings.h"

namespace gcs {

// The settings, or the code to exit with after help or an error has been printed.
std::variant<ServerSettings, int> ParseServerFlags(int argc, const char* const* argv);

}  // namespace gcs
