#pragma once

#include <variant>

#include "base/host_port.h"
#include "server/control/options.h"
#include "storage/store_url.h"

namespace gcs {

struct ServerSettings {
  HostPort listen{"127.0.0.1", 7379};
  storage::StoreUrl store = storage::DiskUrl{"./gcs-data"};
  control::Options options;
};

// The settings, or the code to exit with after help or an error has been printed.
std::variant<ServerSettings, int> ParseServerFlags(int argc, const char* const* argv);

}  // namespace gcs
