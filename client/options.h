#pragma once

#include <functional>
#include <memory>
#include <string>

#include "../base/executor.h"
#include "../base/limits.h"
#include "../base/tls.h"
#include "absl/status/status.h"
#include "absl/time/time.h"

namespace gcs {

enum class ConnectionState {
  kConnected,
  // It is looking for a server. Calls wait for one, up to their deadlines.
  kReconnecting,
  // The servers refuse its token, so calls fail with UNAUTHENTICATED. It keeps trying.
  kRefused,
};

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
  // In place of `token`: a file whose first line is that. It is read for each new connection, so a
  // token can be replaced while the client runs.
  std::string token_file{};
  // These two run on the executor. `why` is OK for kConnected.
  std::function<void(ConnectionState state, const absl::Status& why)> on_state{};
  // Gets a line when the connection changes, a term lapses or a subscription fails.
  std::function<void(const std::string& line)> log{};
};

}  // namespace gcs
