#include "cli/commands/remote_source.h"

#include "accessors/actor_info_accessor.h"
#include "accessors/await.h"
#include "accessors/node_info_accessor.h"
#include "accessors/placement_group_info_accessor.h"
#include "accessors/task_info_accessor.h"
#include "base/status.h"

namespace gcs::cli {
namespace {

using WaitReasons = std::vector<v1::WaitReason>;

// Holds one page at a time. Returns the last, without its records.
template <typename PageType, typename List, typename Visit>
absl::StatusOr<PageType> VisitPages(List list, Visit visit) {
  for (PageOptions next;;) {
    GCS_ASSIGN_OR_RETURN(PageType page, Await<PageType>([&](auto done) { list(next, done); }));
    for (const auto& record : std::exchange(page.items, {})) visit(record);
    if (page.next_token.empty()) return page;
    next.token = page.next_token;
  }
}

}  // namespace

absl::StatusOr<v1::Actor> RemoteSource::GetActor(const std::string& id) {
  return Await<v1::Actor>([&](auto done) { store_.Actors().AsyncGet(id, done); });
}

absl::StatusOr<v1::PlacementGroup> RemoteSource::GetGroup(const std::string& id) {
  return Await<v1::PlacementGroup>([&](auto done) { store_.PlacementGroups().AsyncGet(id, done); });
}

absl::StatusOr<v1::NodeResources> RemoteSource::GetResources(const std::string& node_id) {
  return Await<v1::NodeResources>(
      [&](auto done) { store_.Nodes().AsyncGetResources(node_id, done); });
}

absl::Status RemoteSource::ListActors(const v1::ActorFilter& filter, Visitor<v1::Actor> visit) {
  const auto list = [&](auto page, auto done) {
    store_.Actors().AsyncList(
        {.job_id = filter.job_id(), .node_id = filter.node_id(), .state = filter.state()}, page,
        done);
  };
  return VisitPages<Page<v1::Actor>>(list, visit).status();
}

absl::Status RemoteSource::ListTasks(const std::string& job_id, Visitor<v1::Task> visit) {
  const auto list = [&](auto page, auto done) {
    store_.Tasks().AsyncList({.job_id = job_id}, page, done);
  };
  return VisitPages<Page<v1::Task>>(list, visit).status();
}

absl::StatusOr<uint64_t> RemoteSource::ListAttempts(const std::string& task_id,
                                                    const std::string& job_id,
                                                    Visitor<v1::TaskEvents> visit) {
  const auto list = [&](auto page, auto done) {
    store_.Tasks().AsyncListEvents({.task_id = task_id, .job_id = job_id}, page, done);
  };
  GCS_ASSIGN_OR_RETURN(const TaskEventsPage last, VisitPages<TaskEventsPage>(list, visit));
  return last.evicted;
}

RemoteSource::Reasons RemoteSource::ExplainActor(const std::string& id) {
  return Await<WaitReasons>([&](auto done) { store_.Actors().AsyncExplain(id, done); });
}

RemoteSource::Reasons RemoteSource::ExplainGroup(const std::string& id) {
  return Await<WaitReasons>([&](auto done) { store_.PlacementGroups().AsyncExplain(id, done); });
}

RemoteSource::Reasons RemoteSource::ExplainTask(const std::string& id, uint64_t attempt) {
  return Await<WaitReasons>([&](auto done) { store_.Tasks().AsyncExplain(id, attempt, done); });
}

}  // namespace gcs::cli
