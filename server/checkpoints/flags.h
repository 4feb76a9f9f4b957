#pragma once

#include "base/command_line.h"
#include "server/checkpoints/settings.h"

namespace gcs::checkpoints {

void AddFlags(Command& command, Settings& settings);
// Finds at the start what is wrong with them, as far as that takes no request.
absl::Status Check(const Settings& settings);

}  // namespace gcs::checkpoints
