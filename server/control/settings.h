#pragma once

#include "server/control/schema.h"

namespace gcs::control {

// What a runtime was configured with, for a server that takes over without being told. By the
// runtime's name. The values are its own business.
inline constexpr state::TableSpec kSettings{kSettingsTable, "settings", kNotWatchable, HasNoTerms};

}  // namespace gcs::control
