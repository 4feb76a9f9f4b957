#pragma once

#include <map>
#include <memory>
#include <string>

#include "client/internal/connection.h"

namespace gcs::client {

// Keeps alive the nodes that this client registered as itself. It lives on the client's loop, so a
// busy application does not make them late.
class Heartbeats {
 public:
  Heartbeats(EventLoop& loop, Connection& connection);
  ~Heartbeats();

  // `on_dead` is delivered once, if the server says that the node is dead or unknown.
  void Start(const std::string& node_id, absl::Duration interval, Completion on_dead);
  void Stop(const std::string& node_id);

  // Keeps a node's encoded resource report, to send again when a server has none.
  void RememberReport(const std::string& node_id, std::string request);

 private:
  struct Node;

  void Beat(const std::string& node_id);
  void OnReply(const std::string& node_id, const absl::Status& status, const std::string& reply);

  EventLoop& loop_;
  Connection& connection_;
  std::map<std::string, std::unique_ptr<Node>> nodes_;
};

}  // namespace gcs::client
