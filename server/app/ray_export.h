#pragma once

#include "absl/status/status.h"
#include "server/app/settings.h"

namespace gcs {

// Writes the store's Ray cluster to `settings.export_to`, and prints a line for each kind of
// record, with its name and count. It leads the store meanwhile, without serving, so it fails if
// another server does.
absl::Status RunRayExport(const ServerSettings& settings);

}  // namespace gcs
