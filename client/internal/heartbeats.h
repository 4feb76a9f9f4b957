#pragma once

#include <map>
#include <string>

#include "accessors/term.h"
#include "base/mutex.h"
#include "client/internal/delivery.h"

namespace gcs::client {

class Engine;

// Keeps alive the nodes that this client registered as itself. All but TermOf is for the loop.
class Heartbeats {
 public:
  explicit Heartbeats(Engine& engine) : engine_(engine) {}

  // `on_dead` is delivered once, if the server says that the node is dead or unknown. `start` is as
  // in Renewal.
  void Start(const std::string& node_id, absl::Duration interval, absl::Duration start,
             Completion on_dead);
  void Stop(const std::string& node_id);
  void StopAll();

  // Keeps a node's encoded resource report, to send again when a server has none.
  void RememberReport(const std::string& node_id, std::string request);

  Term TermOf(const std::string& node_id) const;

 private:
  struct Node {
    absl::Duration interval;
    Completion on_dead;
    std::string report{};
  };

  // Returns whether the node is dead.
  bool OnReply(const std::string& node_id, const absl::Status& status, const std::string& reply);
  void Forget(const std::string& node_id);

  Engine& engine_;
  std::map<std::string, Node> nodes_;
  mutable Mutex mutex_;
  std::map<std::string, Term> terms_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gcs::client
