#pragma once

#include <variant>

#include "server/control/options.h"
#include "server/rpc/listen_options.h"
#include "storage/store_url.h"

namespace gcs {

struct ServerSettings {
  rpc::ListenOptions listen;
  storage::StoreUrl store = storage::DiskUrl{"./gcs-data"};
  control::Options options;
};

// The settings, or the code to exit with after help or an error has been printed.
std::variant<ServerSettings, int> ParseServerFlags(int argc, const char* const* argv);

}  // namespace gcs
