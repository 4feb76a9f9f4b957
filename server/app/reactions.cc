// What happens in memory and on the network when a node, worker, actor, job or group begins,
// changes or ends, in this order. What then happens to other records is in kSweeps, in
// server/maintenance/cascades.cc.

#include "server/app/reactions.h"

#include "server/entities/nodes/resources.h"
#include "server/ray/convert/records.h"
#include "server/ray/front.h"
#include "server/ray/heads/roster.h"
#include "server/schema/actors.h"
#include "server/schema/jobs.h"
#include "server/schema/nodes.h"

namespace gcs {
namespace {

using control::ActorEvent;
using control::GroupEvent;
using control::JobEvent;
using control::NodeEvent;
using control::WorkerEvent;

// On every server, for the records of every runtime.
struct SchedulerReactions {
  void OnNode(const NodeEvent& node) const {
    if (node.ends()) scheduler.commands.FailAll(node.key());
    scheduler.capacity.OnNode(node);
    control::UpdateResourceRow(soft, node);
  }

  void OnActor(const ActorEvent& actor) const {
    scheduler.capacity.OnActor(actor);
    scheduler.stopper.OnActor(actor);
    scheduler.actors.OnActor(actor);
  }

  void OnGroup(const GroupEvent& group) const {
    scheduler.capacity.OnGroup(group);
    scheduler.groups.OnGroup(group);
  }

  void OnResourceReport(const state::Change& report) const { scheduler.capacity.OnReport(report); }

  control::Scheduler& scheduler;
  state::Database& soft;
};

// On the leader, for Ray's records. Each Track function keeps the front's memory in step, so it
// also sees the records that exist at a takeover, as new ones, and may see one as new twice. Each
// On function then does what must happen only when the change does.
struct RayReactions {
  void TrackNode(const NodeEvent& node) const {
    front.nodes.addresses().OnNode(node);
    if (node.ends()) {
      front.syncer.Forget(node.id());
      front.raylets.erase(node.id());
      front.reports.Erase(node.id());
    } else if (node.begins() && front.raylets.try_emplace(node.id()).second) {
      front.health.Watch(node.id());
      front.loads.Watch(node.record());
      front.metrics.OnNodeAppeared(node.record());
      front.exports.OnNodeAppeared(node.record());
      if (!ray::IsHead(node.record())) return;
      front.autoscaler.OnNewHead();
      front.syncer.OnNewHead(node.id());
      front.heads.OnNewHead(node.id());
    }
  }
  void OnNode(const NodeEvent& node) const {
    TrackNode(node);
    if (node.ends()) {
      front.peers.OnDeath(node.id());
      front.metrics.records().OnNodeEnded();
    }
    front.exports.OnNode(node);
    if (node.begins() || node.ends()) front.changes.OnNode(node);
    if (node.before) front.drains.OnNodeChanged(node);
  }

  void OnWorker(const WorkerEvent& worker) const {
    front.exports.OnWorker(worker);
    if (!worker.ends()) return;
    front.metrics.records().OnWorkerEnded(worker.record());
    front.peers.OnDeath(worker.record().node_id(), worker.id());
    front.changes.OnWorkerEnded(worker);
    front.task_events.OnWorkerEnded(worker.after);
    if (front.usage) front.usage->OnWorkerEnded(worker.record());
  }

  void TrackActor(const ActorEvent& actor) const {
    if (actor.ends()) {
      front.actor_refs.Forget(actor.id());
    } else if (actor.begins()) {
      front.actor_refs.Watch(actor.record());
    }
    front.runtime_envs.OnActor(actor);
  }
  void OnActor(const ActorEvent& actor) const {
    TrackActor(actor);
    front.runtime.OnActor(actor);
    if (!actor.after) return;
    front.changes.OnActor(actor);
    front.exports.OnActor(actor);
    front.metrics.records().OnActor(actor);
    front.actors.AnswerCreators(actor.after);
    if (front.usage) front.usage->OnActor(actor);
  }

  void TrackJob(const JobEvent& job) const { front.runtime_envs.OnJob(job); }
  void OnJob(const JobEvent& job) const {
    TrackJob(job);
    if (job.begins() || job.ends()) front.changes.OnJob(job);
    front.exports.OnJob(job);
    if (job.ends()) {
      front.task_events.OnJobEnded(job.record());
      front.metrics.records().OnJobFinished();
    }
    if (!job.after) front.task_events.OnJobDropped(job.id());
  }

  void OnGroup(const GroupEvent& group) const {
    if (!group.after) return;
    front.groups.AnswerWaiters(group.after);
    front.metrics.records().OnGroup(group);
    if (front.usage) front.usage->OnGroup(group);
  }

  void OnTaskAttempt(const state::Change& attempt) const {
    if (!attempt.before) front.task_events.OnAttemptAdded();
    if (!attempt.after) front.task_events.OnAttemptDropped(attempt.before);
  }

  ray::Front& front;
};

}  // namespace

std::vector<Handle> WireScheduler(control::RecordEvents& events, state::Database& soft,
                                  control::Scheduler& scheduler) {
  std::vector<Handle> handles;
  const auto on = [&](auto& event, auto reaction) {
    handles.push_back(
        event.Subscribe(std::bind_front(reaction, SchedulerReactions{scheduler, soft})));
  };
  on(events.nodes, &SchedulerReactions::OnNode);
  on(events.actors, &SchedulerReactions::OnActor);
  on(events.groups, &SchedulerReactions::OnGroup);
  on(events.resource_reports, &SchedulerReactions::OnResourceReport);
  return handles;
}

std::vector<Handle> WireRay(control::RecordEvents& events, const state::Database& durable,
                            ray::Front& front) {
  const RayReactions reactions{front};
  const auto replay = [&](const state::TableSpec& table, auto track) {
    durable.ForEach(ray::OfRay(table), [&](const state::Row& row) {
      (reactions.*track)({{&table, {}, row, row.revision()}});
    });
  };
  replay(control::kNodes, &RayReactions::TrackNode);
  replay(control::kJobs, &RayReactions::TrackJob);
  replay(control::kActors, &RayReactions::TrackActor);

  std::vector<Handle> handles;
  const auto on = [&](auto& event, auto reaction) {
    handles.push_back(event.Subscribe([reactions, reaction](const auto& change) {
      if (ray::IsOfRay(change.after ? change.after : change.before)) (reactions.*reaction)(change);
    }));
  };
  on(events.nodes, &RayReactions::OnNode);
  on(events.workers, &RayReactions::OnWorker);
  on(events.actors, &RayReactions::OnActor);
  on(events.jobs, &RayReactions::OnJob);
  on(events.groups, &RayReactions::OnGroup);
  on(events.task_attempts, &RayReactions::OnTaskAttempt);
  return handles;
}

}  // namespace gcs
