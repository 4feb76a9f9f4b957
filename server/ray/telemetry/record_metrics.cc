#include "server/ray/telemetry/record_metrics.h"

#include "gcs/v1/worker.pb.h"
#include "proto/enums.h"
#include "server/ray/convert/records.h"
#include "server/schema/actors.h"
#include "server/schema/groups.h"
#include "server/schema/jobs.h"

namespace gcs::ray {
namespace {

using enum MetricType::Kind;

constexpr MetricType kActors{"actors", "Actors by their state."};
constexpr MetricType kActorCount{"gcs_actors_count", "Actors by how far they have come."};
constexpr MetricType kGroups{"placement_groups", "Placement groups by their state."};
constexpr MetricType kGroupCount{"gcs_placement_group_count",
                                 "Placement groups that exist, wait, or fit nowhere."};
constexpr MetricType kRunningJobs{"running_jobs", "Jobs that are running."};
constexpr MetricType kJobDuration{"job_duration_s", "How long a job has run, in seconds."};
constexpr MetricType kFinishedJobs{"finished_jobs", "Jobs that have finished.", kCounter};
constexpr MetricType kDeadNodes{"node_failure_total", "Nodes that have died or left.", kCounter};
constexpr MetricType kFailedWorkers{"unintentional_worker_failures_total",
                                    "Workers that have ended by a fault.", kCounter};
constexpr MetricType kPlacementTime{"scheduler_placement_time_ms",
                                    "How long an actor or a group has waited for its place.",
                                    kHistogram, 1};
constexpr MetricType kPlacementSeconds{"scheduler_placement_time_s", kPlacementTime.help,
                                       kHistogram, 0.1, 1e6};
constexpr MetricType kGroupCreation{"gcs_placement_group_creation_latency_ms",
                                    "From a group's request until it is ready.", kHistogram};
constexpr MetricType kGroupScheduling{"gcs_placement_group_scheduling_latency_ms",
                                      "From the choice of a group's nodes until it is ready.",
                                      kHistogram};

template <typename Table, typename Visit>
void ForEachOfRay(const state::Views& views, const Table& table, Visit visit) {
  typename Table::Record record;
  views[table].Scan(OfRay(table), "", [&](const state::Row& row, absl::string_view /*position*/) {
    Table::Decode(row, record);
    visit(record);
    return true;
  });
}

void CountActors(const state::Views& views, Metrics& metrics) {
  std::map<std::tuple<int, std::string, std::string>, double> kinds;
  std::map<int, double> states;
  double destroyed = 0;
  double registered = 0;
  ForEachOfRay(views, control::kActors, [&](const v1::Actor& actor) {
    ++kinds[{actor.state(), actor.class_name(), actor.job_id()}];
    ++states[actor.state()];
    ++(actor.destroyed() ? destroyed : registered);
  });
  for (const auto& [kind, count] : kinds) {
    const auto& [state, name, job_id] = kind;
    metrics.Add(kActors,
                {{"State", ShortName(v1::ActorState_descriptor(), state)},
                 {"Name", name},
                 {"JobId", Hex(job_id)},
                 {"Source", "gcs"}},
                count);
  }
  metrics.Add(kActorCount, {{"State", "Registered"}}, registered);
  metrics.Add(kActorCount, {{"State", "Destroyed"}}, destroyed);
  metrics.Add(kActorCount, {{"State", "Created"}}, states[v1::ACTOR_STATE_ALIVE]);
  metrics.Add(kActorCount, {{"State", "Unresolved"}}, states[v1::ACTOR_STATE_DEPENDENCIES_UNREADY]);
  metrics.Add(kActorCount, {{"State", "Pending"}},
              states[v1::ACTOR_STATE_PENDING_CREATION] + states[v1::ACTOR_STATE_RESTARTING]);
}

void CountGroups(const state::Views& views, Metrics& metrics) {
  std::map<std::string, double> counts = {{"Registered", 0}, {"Pending", 0}, {"Infeasible", 0}};
  ForEachOfRay(views, control::kGroups, [&](const v1::PlacementGroup& group) {
    const std::string state = ShortName(v1::PlacementGroupState_descriptor(), group.state());
    metrics.Add(kGroups, {{"State", state}, {"Source", "gcs"}}, 1);
    if (group.state() != v1::PLACEMENT_GROUP_STATE_REMOVED) ++counts["Registered"];
    if (group.state() == v1::PLACEMENT_GROUP_STATE_PENDING ||
        group.state() == v1::PLACEMENT_GROUP_STATE_RESCHEDULING) {
      ++counts[group.obstacle() == v1::PlacementGroup::OBSTACLE_INFEASIBLE ? "Infeasible"
                                                                           : "Pending"];
    }
  });
  for (const auto& [state, count] : counts) metrics.Add(kGroupCount, {{"State", state}}, count);
}

}  // namespace

void RecordMetrics::AddGauges(const state::Views& views, int64_t now_ms, Metrics& metrics) {
  CountActors(views, metrics);
  CountGroups(views, metrics);
  double running = 0;
  ForEachOfRay(views, control::kJobs, [&](const v1::Job& job) {
    if (job.state() != v1::JOB_STATE_RUNNING) return;
    ++running;
    metrics.Add(kJobDuration, {{"JobId", Hex(job.id())}},
                static_cast<double>(now_ms - job.start_time_ms()) / 1000);
  });
  metrics.Add(kRunningJobs, {}, running);
}

void RecordMetrics::AddZeroes(const Metrics& earlier, Metrics& metrics) {
  for (const MetricType& type : {kActors, kGroups}) {
    if (!earlier.contains(type)) continue;
    for (const auto& [labels, sample] : earlier.at(type)) {
      if (sample.value != 0) metrics.Add(type, labels, 0);
    }
  }
}

void RecordMetrics::OnWorkerEnded(const v1::Worker& worker) {
  const v1::WorkerExitType type = worker.exit_type();
  if (type == v1::WORKER_EXIT_TYPE_SYSTEM_ERROR || type == v1::WORKER_EXIT_TYPE_USER_ERROR ||
      type == v1::WORKER_EXIT_TYPE_OUT_OF_MEMORY) {
    ++failed_workers_;
  }
}

void RecordMetrics::OnActor(const control::ActorEvent& actor) {
  if (actor.before && Enters(actor, v1::ACTOR_STATE_ALIVE)) {
    actor_placement_.Add(1000 *
                         (actor.record().state_time_ms() - actor.old_record().state_time_ms()));
  }
}

void RecordMetrics::OnGroup(const control::GroupEvent& group) {
  if (!Enters(group, v1::PLACEMENT_GROUP_STATE_CREATED)) return;
  const v1::PlacementGroup& ready = group.record();
  group_scheduling_.Add(1000 * (ready.ready_time_ms() - ready.choice_time_ms()));
  if (group.old_record().ready_time_ms() == 0)
    group_creation_.Add(1000 * (ready.ready_time_ms() - ready.create_time_ms()));
}

void RecordMetrics::AddTotals(const RayRelease& release, Metrics& metrics) const {
  metrics.Add(kFinishedJobs, {}, finished_jobs_);
  metrics.Add(kDeadNodes, {}, dead_nodes_);
  metrics.Add(kFailedWorkers, {}, failed_workers_);
  const MetricType& placement =
      release.Has(RayTrait::kPlacementTimeInMs) ? kPlacementTime : kPlacementSeconds;
  metrics.Add(placement, {{"WorkloadType", "Actor"}}, actor_placement_);
  metrics.Add(placement, {{"WorkloadType", "PlacementGroup"}}, group_creation_);
  metrics.Add(kGroupCreation, {}, group_creation_);
  metrics.Add(kGroupScheduling, {}, group_scheduling_);
}

}  // namespace gcs::ray
