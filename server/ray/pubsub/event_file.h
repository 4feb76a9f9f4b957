#pragma once

#include <map>
#include <string>

#include "server/engine/environment.h"

namespace gcs::ray {

// Adds an error to the file in `directory` from which the dashboard takes the server's events.
void AppendEvent(const std::string& directory, const control::Environment& env,
                 const std::string& label, const std::string& message,
                 const std::map<std::string, std::string>& fields);

}  // namespace gcs::ray
