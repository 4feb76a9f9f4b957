#include "server/ray/pubsub/change_publisher.h"

#include "base/log.h"
#include "server/entities/messages/messages.h"
#include "server/ray/convert/actors.h"
#include "server/ray/convert/jobs.h"
#include "server/ray/convert/nodes.h"
#include "server/ray/convert/records.h"
#include "server/ray/convert/workers.h"
#include "server/schema/actors.h"
#include "server/schema/jobs.h"
#include "server/schema/nodes.h"
#include "server/schema/workers.h"

namespace gcs::ray {
namespace {

// Raylets learn of the workers that went with a node from the node's death.
std::optional<wire::WorkerDeltaData> FailureOf(const state::Row& row) {
  const v1::Worker worker = control::kWorkers.Decode(row);
  if (control::IsLive(row) || worker.exit_type() == v1::WORKER_EXIT_TYPE_NODE_DIED) {
    return std::nullopt;
  }
  wire::WorkerDeltaData failure;
  failure.set_worker_id(worker.id());
  failure.set_node_id(OrNil(kNodeId, worker.node_id()));
  return failure;
}

// Subscribers act on every message, so they get none for a change that they could not see.
bool Differs(const v1::Actor& before, const v1::Actor& after) {
  return before.state() != after.state() || before.num_restarts() != after.num_restarts() ||
         before.preempted() != after.preempted() ||
         before.death_cause().reason() != after.death_cause().reason();
}

const state::TableSpec& TableOf(Channel channel) {
  if (channel == Channel::kActors) return control::kActors;
  if (channel == Channel::kJobs) return control::kJobs;
  if (channel == Channel::kDeadWorkers) return control::kWorkers;
  return control::kNodes;
}

bool Restate(const state::Views& views, Channel channel, const std::string& key,
             std::string& position, Publisher::Emit emit) {
  const state::Selector selector = OfRay(TableOf(channel)).Only(key);
  const state::Row row = views[*selector.table].Next(selector, position);
  if (!row) return false;
  if (!selector.Matches(row)) return true;
  if (channel == Channel::kActors) {
    emit(row.key(), ToRay(views, control::kActors.Decode(row)));
  } else if (channel == Channel::kJobs) {
    emit(row.key(), ToRay(control::kJobs.Decode(row)));
  } else if (channel == Channel::kNodes) {
    emit(row.key(), ToRay(control::kNodes.Decode(row)));
  } else if (channel == Channel::kNodeAddresses) {
    emit(row.key(), ToRayAddress(control::kNodes.Decode(row)));
  } else if (const auto failure = FailureOf(row)) {
    emit(row.key(), *failure);
  }
  return true;
}

}  // namespace

ChangePublisher::ChangePublisher(const control::Environment& env, const Settings& settings,
                                 Routes& routes, control::MessageBus& bus,
                                 const std::string& log_directory)
    : env_(env), bus_(bus), publisher_(env, settings, Restate) {
  if (settings.config.write_events && !log_directory.empty())
    events_.emplace(log_directory + "/events");
  routes.Add(kSoft, &publisher_, &Publisher::Command);
  routes.Add(kSoft, &publisher_, &Publisher::Poll);
  routes.Add(kSoft, &publisher_, &Publisher::Relay);
  routes.Add(kSoft, this, &ChangePublisher::ReportError);
  routes.AllowLarge<wire::GcsPublishRequest>();
  routes.AllowLarge<wire::ReportJobErrorRequest>();
}

void ChangePublisher::OnNode(const control::NodeEvent& change) {
  const v1::Node& node = change.record();
  publisher_.Publish(Channel::kNodes, node.id(), ToRay(node), change.revision);
  publisher_.Publish(Channel::kNodeAddresses, node.id(), ToRayAddress(node), change.revision);
  const std::string name =
      absl::StrCat("node with node id: ", Hex(node.id()), " and address: ", node.host(),
                   " and node name: ", node.name());
  if (!node.has_death()) return Log(Severity::kInfo, "the ", name, " has registered");
  publisher_.Dismiss(node.id());
  if (node.death().reason() != v1::NodeDeath::REASON_UNEXPECTED) {
    return Log(Severity::kInfo, "the ", name, " has left: ", node.death().message());
  }
  const std::string news = absl::StrCat(
      "The ", name,
      " has been marked dead because the detector has missed too many heartbeats from it. "
      "Its raylet may have crashed, or be held up by the network or by load (",
      node.death().message(), ").");
  Log(Severity::kWarning, news);
  Warn("", Hex(node.id()), "node_removed", news);
  if (!events_) return;
  events_->AppendError(env_, "RAY_NODE_REMOVED", news,
                       {{"node_id", Hex(node.id())}, {"ip", node.host()}});
}

void ChangePublisher::OnJob(const control::JobEvent& change) {
  publisher_.Publish(Channel::kJobs, change.key(), ToRay(change.record()), change.revision);
}

void ChangePublisher::OnWorkerEnded(const state::Change& change) {
  publisher_.Dismiss(std::string(change.key()));
  if (const auto failure = FailureOf(change.after)) {
    publisher_.Publish(Channel::kDeadWorkers, change.key(), *failure, change.revision);
  }
}

void ChangePublisher::OnActor(const control::ActorEvent& change) {
  if (!publisher_.HasAudience(Channel::kActors, change.key())) return;
  const v1::Actor& actor = change.record();
  if (change.before && !Differs(change.old_record(), actor)) return;
  const bool in_full = !change.before || actor.state() < v1::ACTOR_STATE_ALIVE;
  publisher_.Publish(
      Channel::kActors, actor.id(),
      in_full ? ToRay(env_.durable.views(), actor) : ToRayDelta(env_.durable.views(), actor),
      change.revision);
}

void ChangePublisher::Warn(const std::string& job_id, const std::string& key,
                           const std::string& type, const std::string& message) {
  wire::ErrorTableData error;
  error.set_job_id(OrNil(kJobId, job_id));
  error.set_type(type);
  error.set_error_message(message);
  error.set_timestamp(static_cast<double>(absl::ToUnixMillis(env_.loop.Now())));
  PublishError(job_id, key, error);
}

void ChangePublisher::ReportError(
    const CallPtr<wire::ReportJobErrorRequest, wire::ReportJobErrorReply>& call) {
  const wire::ErrorTableData& error = call->request.job_error();
  const absl::StatusOr<std::string> job_id = ReadId(kJobId, error.job_id());
  if (job_id.ok()) PublishError(*job_id, Hex(OrNil(kJobId, *job_id)), error);
  call->Finish(job_id.status());
}

void ChangePublisher::PublishError(const std::string& job_id, const std::string& key,
                                   const wire::ErrorTableData& error) {
  publisher_.Publish(Channel::kErrors, key, error);
  v1::JobError ours;
  ours.set_job_id(job_id);
  ours.set_type(error.type());
  ours.set_message(error.error_message());
  ours.set_time_ms(absl::ToUnixMillis(env_.loop.Now()));
  if (ours.ByteSizeLong() <= kMaxRecordBytes) control::PublishJobError(bus_, ours);
}

}  // namespace gcs::ray
