#include "client/internal/heartbeats.h"

#include "gcs/v1/node.pb.h"

namespace gcs::client {

struct Heartbeats::Node {
  absl::Duration interval;
  Completion on_dead;
  std::optional<Timer> timer{};
  std::string report{};
};

Heartbeats::Heartbeats(EventLoop& loop, Connection& connection)
    : loop_(loop), connection_(connection) {}

Heartbeats::~Heartbeats() {
  while (!nodes_.empty()) Stop(nodes_.begin()->first);
}

void Heartbeats::Start(const std::string& node_id, absl::Duration interval, Completion on_dead) {
  Node& node = *(nodes_[node_id] = std::make_unique<Node>(interval, std::move(on_dead)));
  node.timer.emplace(loop_, [this, node_id] { Beat(node_id); });
  node.timer->FireWithin(interval);
}

void Heartbeats::Stop(const std::string& node_id) {
  const auto stopped = nodes_.extract(node_id);
  if (!stopped) return;
  // The application's callback is destroyed where it would have run, since that may do anything.
  connection_.Deliver({[unused = std::move(stopped.mapped()->on_dead)](const absl::Status&,
                                                                       const std::string&) {}});
}

void Heartbeats::RememberReport(const std::string& node_id, std::string request) {
  if (const auto found = nodes_.find(node_id); found != nodes_.end()) {
    found->second->report = std::move(request);
  }
}

// It has no deadline: the connection repeats it until some server answers.
void Heartbeats::Beat(const std::string& node_id) {
  v1::HeartbeatRequest request;
  request.set_node_id(node_id);
  Call call = CallFor(request);
  call.on_loop = [this, node_id](const absl::Status& status, const std::string& reply) {
    OnReply(node_id, status, reply);
  };
  connection_.Start(std::move(call));
}

void Heartbeats::OnReply(const std::string& node_id, const absl::Status& status,
                         const std::string& reply) {
  const auto found = nodes_.find(node_id);
  if (found == nodes_.end()) return;
  Node& node = *found->second;
  const bool is_dead = absl::IsFailedPrecondition(status) || absl::IsNotFound(status);
  // If that is our own doing, the answer to it is about to stop the heartbeats.
  if (is_dead && !connection_.IsCalling(MethodTaking<v1::UnregisterNodeRequest>())) {
    connection_.Deliver({std::move(node.on_dead), status});
    nodes_.erase(found);
    return;
  }
  node.timer->FireWithin(node.interval);
  v1::HeartbeatReply answer;
  if (!status.ok() || !answer.ParseFromString(reply) || answer.has_resource_report()) return;
  // A report that is under way is newer than the one that we have.
  if (!node.report.empty() && !connection_.IsCalling(MethodTaking<v1::ReportResourcesRequest>())) {
    Call call = CallFor(v1::ReportResourcesRequest());
    call.request = node.report;
    call.timeout = node.interval;
    connection_.Start(std::move(call));
  }
}

}  // namespace gcs::client
