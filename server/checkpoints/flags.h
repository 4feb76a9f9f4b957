#pragma once

#include "base/command_line.h"
#include "server/checkpoints/settings.h"

namespace gcs::checkpoints {

void AddFlags(Command& command, Settings& settings);
// For a server that Ray starts: --checkpoint-to is GCS_CHECKPOINT_TO, and so on.
absl::Status ReadVariables(Settings& settings);
// Finds at the start what is wrong with them, as far as that takes no request.
absl::Status Check(const Settings& settings);

}  // namespace gcs::checkpoints
