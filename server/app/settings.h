#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/checkpoints/settings.h"
#include "server/engine/options.h"
#include "server/history/settings.h"
#include "server/ray/config/front_options.h"
#include "server/transport/listen_options.h"
#include "storage/store_url.h"

namespace gcs {

// All that a server is started with, from its own flags or from Ray's.
struct ServerSettings {
  rpc::ListenOptions listen;
  // Where other servers and clients reach this one. Port 0 stands for the one that it listens on.
  HostPort advertised;
  std::optional<HostPort> http;
  storage::StoreUrl store = storage::DiskUrl{"./gcs-data"};
  // How long to go on trying when the store cannot be reached at the start.
  absl::Duration store_patience;
  bool only_joins = false;
  // Empty if any cluster will do, or a new one.
  std::string expected_cluster_id;
  // Those with our prefix that are set and have no effect.
  std::vector<std::string> unused_variables;
  control::Options options;
  checkpoints::Settings checkpoints;
  history::Settings history;
  // It serves a history to the gcsctl that has started it, and ends with that.
  bool is_for_gcsctl = false;
  ray::FrontOptions ray;
  // If set, the port is written there once the server is serving or forwarding.
  std::string port_file;
  bool logs_json = false;
  // Where Kubernetes mounts a pod's tokens.
  std::string secrets_directory = "/var/run/secrets";
  // If set, the server does not serve, but writes its Ray cluster there for Ray's own.
  std::optional<storage::RedisUrl> export_to;
};

}  // namespace gcs
