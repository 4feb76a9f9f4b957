#pragma once

#include "absl/status/status.h"
#include "server/app/settings.h"

namespace gcs {

// Leads or stands by until a stop signal, or until the storage fails for good. Call it before any
// other thread is started.
absl::Status RunServer(const ServerSettings& settings);

}  // namespace gcs
