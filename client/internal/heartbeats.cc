#include "client/internal/heartbeats.h"

#include "base/bytes.h"
#include "client/internal/engine.h"
#include "client/internal/fork.h"
#include "client/internal/terms.h"
#include "gcs/v1/node.pb.h"

namespace gcs::client {
namespace {

// The server asks for so many.
constexpr int kHeartbeatsPerTimeout = 4;

std::string Subject(const std::string& node_id) { return "node " + Printable(node_id); }

}  // namespace

void Heartbeats::Start(const std::string& node_id, absl::Duration interval, absl::Duration start,
                       Completion on_dead) {
  Stop(node_id);
  nodes_[node_id] = {interval, std::move(on_dead)};
  v1::HeartbeatRequest request;
  request.set_node_id(node_id);
  Term term =
      engine_.terms().Start({Subject(node_id), CallFor(request), kHeartbeatsPerTimeout * interval,
                             start, std::bind_front(&Heartbeats::OnReply, this, node_id)});
  const Lock lock(mutex_);
  terms_[node_id] = std::move(term);
}

void Heartbeats::Stop(const std::string& node_id) {
  const auto stopped = nodes_.find(node_id);
  if (stopped == nodes_.end()) return;
  // The application's callback is destroyed where it would have run, since that may do anything.
  engine_.connection().Deliver(
      {[unused = std::move(stopped->second.on_dead)](const absl::Status&, const std::string&) {}});
  engine_.terms().End(Subject(node_id), absl::CancelledError("the node was unregistered"));
  Forget(node_id);
}

void Heartbeats::StopAll() {
  while (!nodes_.empty()) Stop(std::string(nodes_.begin()->first));
}

void Heartbeats::Forget(const std::string& node_id) {
  nodes_.erase(node_id);
  const Lock lock(mutex_);
  terms_.erase(node_id);
}

void Heartbeats::RememberReport(const std::string& node_id, std::string request) {
  if (const auto found = nodes_.find(node_id); found != nodes_.end()) {
    found->second.report = std::move(request);
  }
}

Term Heartbeats::TermOf(const std::string& node_id) const {
  if (IsForked()) return {};
  const Lock lock(mutex_);
  const auto found = terms_.find(node_id);
  return found == terms_.end() ? Term() : found->second;
}

bool Heartbeats::OnReply(const std::string& node_id, const absl::Status& status,
                         const std::string& reply) {
  Connection& connection = engine_.connection();
  Node& node = nodes_.at(node_id);
  // If that is our own doing, the answer to it is about to stop the heartbeats.
  if (IsGone(status) && !connection.IsCalling(MethodTaking<v1::UnregisterNodeRequest>())) {
    connection.Deliver({std::move(node.on_dead), status});
    Forget(node_id);
    return true;
  }
  v1::HeartbeatReply answer;
  if (!status.ok() || !answer.ParseFromString(reply) || answer.has_resource_report()) return false;
  // A report that is under way is newer than the one that we have.
  if (!node.report.empty() && !connection.IsCalling(MethodTaking<v1::ReportResourcesRequest>())) {
    Call call = CallFor(v1::ReportResourcesRequest());
    call.request = node.report;
    call.timeout = node.interval;
    connection.Start(std::move(call));
  }
  return false;
}

}  // namespace gcs::client
