#pragma once

#include <optional>

#include "base/command_line.h"
#include "storage/history/archive.h"

namespace gcs::history {

struct Settings {
  std::optional<blob::Url> to;
  Limits limits;
  bool omits_values = false;
  // How much may wait to be archived. Past it, changes are left out until all has been written.
  size_t buffer_bytes = 128 * kMiB;

  // If set, the server serves this history and no cluster.
  std::optional<blob::Url> from;
};

// Adds --history-to and its options.
void AddFlags(Command& command, Settings& settings);
// Finds at the start what is wrong with them, as far as that takes no request.
absl::Status Check(const Settings& settings);

}  // namespace gcs::history
