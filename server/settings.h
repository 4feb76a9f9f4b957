#pragma once

#include <string>

#include "base/environment.h"
#include "server/checkpoints/settings.h"
#include "server/control/options.h"
#include "server/ray/front_options.h"
#include "server/rpc/listen_options.h"
#include "storage/store_url.h"

namespace gcs {

struct ServerSettings {
  rpc::ListenOptions listen;
  // Where other servers and clients reach this one. Port 0 stands for the one that it listens on.
  HostPort advertised;
  storage::StoreUrl store = storage::DiskUrl{"./gcs-data"};
  // How long to go on trying when the store cannot be reached at the start.
  absl::Duration store_patience;
  control::Options options;
  checkpoints::Settings checkpoints;
  ray::FrontOptions ray;
  // If set, the port is written there once the server is serving or forwarding.
  std::string port_file;
};

// Adds to a Redis store what the environment and the other settings say of it, and `password_file`
// if it has none.
inline void CompleteStore(const std::string& password_file, ServerSettings& settings) {
  auto* redis = std::get_if<storage::RedisUrl>(&settings.store);
  if (redis == nullptr) return;
  redis->timing.doubts_empty_store = settings.checkpoints.restore_from.has_value();
  if (redis->password_file.empty()) redis->password_file = password_file;
  if (redis->password.empty() && redis->password_file.empty()) {
    redis->password = GetEnvironment("GCS_REDIS_PASSWORD").value_or("");
  }
  redis->imports_ray = GetEnvironment("GCS_IMPORT_RAY") == "1";
}

}  // namespace gcs
