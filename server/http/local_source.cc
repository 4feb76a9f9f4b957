#include "server/http/local_source.h"

#include "server/app/core.h"
#include "server/native/read_at_once.h"

namespace gcs::http {

template <typename Reply, typename Request>
absl::StatusOr<Reply> LocalSource::Read(const Request& request) {
  const auto look = [request](const LoopInspector::ServerView& server) {
    std::pair<absl::Status, Reply> outcome;
    outcome.first = rpc::ReadAtOnce(server.core.dispatcher(), request, outcome.second);
    return outcome;
  };
  GCS_ASSIGN_OR_RETURN(auto outcome, inspector_.Through(look, when_));
  GCS_RETURN_IF_ERROR(outcome.first);
  return std::move(outcome.second);
}

template <typename Reply, typename Request>
absl::Status LocalSource::ReadPages(Request request, absl::FunctionRef<void(const Reply&)> visit) {
  do {
    GCS_ASSIGN_OR_RETURN(const Reply reply, Read<Reply>(request));
    visit(reply);
    request.mutable_page()->set_token(reply.page().next_token());
  } while (!request.page().token().empty());
  return absl::OkStatus();
}

template <typename Reply, typename Request>
LocalSource::Reasons LocalSource::ReadReasons(const Request& request) {
  GCS_ASSIGN_OR_RETURN(const Reply reply, Read<Reply>(request));
  return std::vector(reply.reasons().begin(), reply.reasons().end());
}

absl::StatusOr<v1::Actor> LocalSource::GetActor(const std::string& id) {
  v1::GetActorRequest request;
  request.set_actor_id(id);
  GCS_ASSIGN_OR_RETURN(const auto reply, Read<v1::GetActorReply>(request));
  return reply.actor();
}

absl::StatusOr<v1::PlacementGroup> LocalSource::GetGroup(const std::string& id) {
  v1::GetPlacementGroupRequest request;
  request.set_group_id(id);
  GCS_ASSIGN_OR_RETURN(const auto reply, Read<v1::GetPlacementGroupReply>(request));
  return reply.group();
}

absl::StatusOr<v1::NodeResources> LocalSource::GetResources(const std::string& node_id) {
  v1::GetResourcesRequest request;
  request.set_node_id(node_id);
  GCS_ASSIGN_OR_RETURN(const auto reply, Read<v1::GetResourcesReply>(request));
  return reply.resources();
}

absl::Status LocalSource::ListActors(const v1::ActorFilter& filter, Visitor<v1::Actor> visit) {
  v1::ListActorsRequest request;
  *request.mutable_filter() = filter;
  return ReadPages<v1::ListActorsReply>(
      request, [&](const auto& reply) { std::ranges::for_each(reply.actors(), visit); });
}

absl::Status LocalSource::ListTasks(const std::string& job_id, Visitor<v1::Task> visit) {
  v1::ListTasksRequest request;
  request.mutable_filter()->set_job_id(job_id);
  return ReadPages<v1::ListTasksReply>(
      request, [&](const auto& reply) { std::ranges::for_each(reply.tasks(), visit); });
}

absl::StatusOr<uint64_t> LocalSource::ListAttempts(const std::string& task_id,
                                                   const std::string& job_id,
                                                   Visitor<v1::TaskEvents> visit) {
  v1::ListTaskEventsRequest request;
  request.mutable_filter()->set_task_id(task_id);
  request.mutable_filter()->set_job_id(job_id);
  uint64_t evicted = 0;
  GCS_RETURN_IF_ERROR(ReadPages<v1::ListTaskEventsReply>(request, [&](const auto& reply) {
    std::ranges::for_each(reply.attempts(), visit);
    evicted = reply.evicted();
  }));
  return evicted;
}

LocalSource::Reasons LocalSource::ExplainActor(const std::string& id) {
  v1::ExplainActorRequest request;
  request.set_actor_id(id);
  return ReadReasons<v1::ExplainActorReply>(request);
}

LocalSource::Reasons LocalSource::ExplainGroup(const std::string& id) {
  v1::ExplainPlacementGroupRequest request;
  request.set_group_id(id);
  return ReadReasons<v1::ExplainPlacementGroupReply>(request);
}

LocalSource::Reasons LocalSource::ExplainTask(const std::string& id, uint64_t attempt) {
  v1::ExplainTaskRequest request;
  request.set_task_id(id);
  request.set_attempt(attempt);
  return ReadReasons<v1::ExplainTaskReply>(request);
}

}  // namespace gcs::http
