#pragma once

#include <memory>
#include <string>

#include "absl/time/time.h"
#include "base/executor.h"
#include "base/limits.h"
#include "base/tls.h"

namespace gcs {

struct ClientOptions {
  // HOST:PORT, or several with commas between them. Any that is up leads to the leader.
  std::string address = "127.0.0.1:7379";
  // Shown to operators beside this client's subscriptions.
  std::string name{};
  // For a server that asks for them.
  std::string token{};
  TlsFiles tls{};
  // The deadline of each call, which includes waiting for a server to come back.
  absl::Duration timeout = absl::Seconds(30);
  // How long GcsClient::Connect tries. With zero it returns at once, and calls wait for a server.
  absl::Duration connect_timeout = absl::Seconds(10);
  // Where callbacks run. By default, on a thread of the client's own. An InlineExecutor runs them
  // on the network thread, which is quickest, but a slow callback then holds up the heartbeats.
  std::shared_ptr<Executor> executor{};
  // Past this, a new call fails with RESOURCE_EXHAUSTED.
  size_t max_pending_bytes = 1024 * kMiB;
  // Otherwise it stays with a standby, which tells its own status and refuses everything else.
  bool finds_leader = true;
};

}  // namespace gcs
