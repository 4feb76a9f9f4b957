#include "explain/explanations.h"

#include <map>
#include <optional>

#include "absl/strings/str_join.h"
#include "base/bytes.h"
#include "base/quantities.h"
#include "base/status.h"
#include "explain/words.h"

namespace gcs::explain {
namespace {

using absl::StrCat;
using Cause = v1::ActorDeathCause;
using Group = v1::PlacementGroup;
using Lines = std::vector<std::string>;

std::string Since(Source& source, int64_t time_ms) {
  return FormatAge(source.Now() - absl::FromUnixMillis(time_ms));
}

std::string Listed(const google::protobuf::Map<std::string, double>& resources) {
  return absl::StrJoin(std::map<std::string, double>(resources.begin(), resources.end()), ",",
                       [](std::string* out, const auto& one) {
                         absl::StrAppend(out, one.first, "=",
                                         FormatResource(one.first, one.second));
                       });
}

// The record may have been evicted.
template <typename Record>
absl::StatusOr<std::optional<Record>> IfFound(absl::StatusOr<Record> record) {
  if (absl::IsNotFound(record.status())) return std::nullopt;
  if (!record.ok()) return record.status();
  return *std::move(record);
}

const char* Phrase(Cause::Reason reason) {
  switch (reason) {
    case Cause::REASON_WORKER_DIED:
      return "its worker died";
    case Cause::REASON_NODE_DIED:
      return "its node died";
    case Cause::REASON_OWNER_DIED:
      return "it is not detached, and its owner has gone";
    case Cause::REASON_KILLED:
      return "it was killed";
    case Cause::REASON_OUT_OF_SCOPE:
    case Cause::REASON_REFERENCE_DELETED:
      return "nothing refers to it any more";
    case Cause::REASON_CREATION_FAILED:
      return "its constructor failed";
    case Cause::REASON_ENVIRONMENT_FAILED:
      return "its environment could not be set up";
    case Cause::REASON_UNSCHEDULABLE:
      return "it cannot be placed";
    case Cause::REASON_OUT_OF_MEMORY:
      return "its worker ran out of memory";
    case Cause::REASON_GROUP_REMOVED:
      return "its placement group was removed";
    default:
      return "its manager said so";
  }
}

std::string Because(const Cause& cause) {
  // These messages of the server's already say it, and name the culprit.
  const std::string message = WithoutColours(cause.message());
  const bool is_whole = cause.reason() != Cause::REASON_OUT_OF_MEMORY &&
                        (message.starts_with("node '") || message.starts_with("worker '") ||
                         message.starts_with("its placement group '"));
  return StrCat("because ", is_whole ? message : Phrase(cause.reason()) + With(message));
}

void ExplainDeath(Source& source, const v1::Actor& actor, Lines& lines) {
  const Cause& cause = actor.death_cause();
  lines.push_back(StrCat("The actor died ", Since(source, actor.end_time_ms()), " ago, ",
                         cause.never_started() ? "before it had started, " : "", Because(cause)));
  const bool has_crashed = cause.reason() == Cause::REASON_WORKER_DIED ||
                           cause.reason() == Cause::REASON_NODE_DIED ||
                           cause.reason() == Cause::REASON_OUT_OF_MEMORY;
  if (!has_crashed) return;
  const auto counted = static_cast<int64_t>(actor.num_restarts() - actor.num_preemption_restarts());
  if (actor.max_restarts() == 0) {
    lines.emplace_back("It is not restarted, since its max_restarts is 0.");
  } else if (actor.max_restarts() > 0 && counted >= actor.max_restarts()) {
    lines.push_back(StrCat("It has used up its max_restarts of ", actor.max_restarts(), "."));
  } else {
    lines.emplace_back("It had restarts left, but this kind of exit is final.");
  }
}

std::string Describe(const v1::WaitReason::Holder& holder) {
  const bool is_actor = !holder.actor_id().empty();
  return StrCat(is_actor ? "Actor " : "Placement group ",
                Quoted(is_actor ? holder.actor_id() : holder.group_id()),
                holder.name().empty() ? "" : ", named " + Quoted(holder.name()) + ",", " holds ",
                Listed(holder.resources()), " on node ", Quoted(holder.node_id()), ".");
}

// Adds what the server says of an actor, a group or a task. One that is too old says nothing.
absl::Status AddWaitReasons(const Source::Reasons& reasons, bool has_bundles, Lines& lines) {
  if (!reasons.ok())
    return absl::IsUnimplemented(reasons.status()) ? absl::OkStatus() : reasons.status();
  for (const v1::WaitReason& reason : *reasons) {
    lines.push_back((has_bundles ? StrCat("Bundle ", reason.bundle_index(), " ") : "It ") +
                    reason.message());
    for (const v1::WaitReason::Holder& holder : reason.holders()) lines.push_back(Describe(holder));
  }
  return absl::OkStatus();
}

absl::Status ExplainWait(Source& source, const v1::Actor& actor, Lines& lines) {
  if (actor.manager() != v1::ACTOR_MANAGER_SERVER) {
    lines.emplace_back("The client that registered it has to place it and report it alive.");
  } else if (!actor.address().worker_id().empty()) {
    lines.push_back(StrCat("It has worker ", Quoted(actor.address().worker_id()), " on node ",
                           Quoted(actor.address().node_id()), ", which is constructing it."));
  } else if (actor.group_id().empty()) {
    return AddWaitReasons(source.ExplainActor(actor.id()), /*has_bundles=*/false, lines);
  } else {
    GCS_ASSIGN_OR_RETURN(const auto group, IfFound(source.GetGroup(actor.group_id())));
    const bool is_placed = !group || group->state() == v1::PLACEMENT_GROUP_STATE_CREATED;
    lines.push_back(StrCat("It waits for ", is_placed ? "a bundle with room for it in " : "",
                           "placement group ", Quoted(actor.group_id()), "."));
    if (is_placed) return absl::OkStatus();
    GCS_ASSIGN_OR_RETURN(const Lines more, Explain(source, *group));
    lines.insert(lines.end(), more.begin(), more.end());
  }
  return absl::OkStatus();
}

std::string ExplainStrategy(const Group& group) {
  const std::string domain =
      group.domain_label().empty()
          ? ""
          : StrCat(" Their nodes must share one value of the label ", group.domain_label(), ".");
  if (group.strategy() == v1::PLACEMENT_STRATEGY_STRICT_PACK) {
    return StrCat("Its ", group.bundles_size(), " bundles must all fit on one node.", domain);
  }
  if (group.strategy() == v1::PLACEMENT_STRATEGY_STRICT_SPREAD) {
    return StrCat("Each of its ", group.bundles_size(), " bundles needs a node of its own.",
                  domain);
  }
  return "Its bundles are placed all at once or not at all." + domain;
}

absl::Status ExplainWait(Source& source, const Group& group, Lines& lines) {
  if (group.obstacle() == Group::OBSTACLE_INFEASIBLE) {
    lines.emplace_back("It would not fit even if the nodes were idle.");
  } else if (group.obstacle() == Group::OBSTACLE_NO_RESOURCES) {
    lines.emplace_back("It would fit if the nodes were idle.");
  }
  lines.push_back(ExplainStrategy(group));
  return AddWaitReasons(source.ExplainGroup(group.id()), /*has_bundles=*/true, lines);
}

const char* Phrase(v1::NodeDeath::Reason reason) {
  switch (reason) {
    case v1::NodeDeath::REASON_EXPECTED:
      return "it was unregistered";
    case v1::NodeDeath::REASON_PREEMPTED:
      return "its machine was taken away";
    case v1::NodeDeath::REASON_IDLE:
      return "it was drained for being idle";
    default:
      return "it fell silent";
  }
}

void ListEvents(Source& source, const v1::TaskEvents& attempt, Lines& lines) {
  for (const v1::TaskEvent& event : attempt.events()) {
    lines.push_back(StrCat("Attempt ", attempt.attempt(), " was ", Words(event.state()), " ",
                           Since(source, event.time_ns() / 1'000'000), " ago",
                           With(event.detail())));
  }
}

// By Ray's name for the stage, which is the detail of a pending attempt's event.
absl::Status ExplainWait(Source& source, const v1::TaskEvents& attempt, Lines& lines) {
  static constexpr std::pair<absl::string_view, const char*> kStages[] = {
      {"PENDING_ARGS_AVAIL", "It waits for the tasks that make its arguments."},
      {"PENDING_OBJ_STORE_MEM_AVAIL", "It waits for room in its node's object store."},
      {"PENDING_ARGS_FETCH", "It waits for its arguments to reach its node."},
      {"SUBMITTED_TO_WORKER", "It has been sent to a worker, which has yet to start it."},
      {"PENDING_ACTOR_TASK_ARGS_FETCH", "It waits for its arguments to reach its actor."},
      {"PENDING_ACTOR_TASK_ORDERING_OR_CONCURRENCY", "It waits behind its actor's other tasks."}};
  for (const auto& [stage, sentence] : kStages) {
    if (attempt.events(0).detail() == stage) lines.emplace_back(sentence);
  }
  return AddWaitReasons(source.ExplainTask(attempt.task_id(), attempt.attempt()),
                        /*has_bundles=*/false, lines);
}

std::string Ending(const v1::Job& job) {
  switch (job.end_reason()) {
    case v1::JOB_END_REASON_MARKED:
      return job.runtime() == v1::NODE_RUNTIME_RAY ? ", when its driver exited"
                                                   : ", when it was marked finished";
    case v1::JOB_END_REASON_NODE_DIED:
      return ", because its driver's node died";
    case v1::JOB_END_REASON_RESTORED:
      return ", because its cluster was restored";
    default:
      return "";
  }
}

}  // namespace

Explanation Explain(Source& source, const v1::Actor& actor) {
  Lines lines;
  switch (actor.state()) {
    case v1::ACTOR_STATE_DEAD:
      ExplainDeath(source, actor, lines);
      return lines;
    case v1::ACTOR_STATE_ALIVE:
      lines.push_back(StrCat("The actor has been alive for ", Since(source, actor.state_time_ms()),
                             ", on node ", Quoted(actor.address().node_id()), "."));
      if (actor.num_restarts() > 0)
        lines.push_back("It last restarted " + Because(actor.death_cause()));
      if (actor.kill_requested()) lines.emplace_back("Its worker is being stopped.");
      return lines;
    case v1::ACTOR_STATE_DEPENDENCIES_UNREADY:
      lines.push_back(StrCat("The actor has waited ", Since(source, actor.register_time_ms()),
                             " for its owner to have its arguments ready."));
      return lines;
    case v1::ACTOR_STATE_RESTARTING:
      lines.push_back(StrCat("The actor has been restarting for ",
                             Since(source, actor.state_time_ms()), ", ",
                             Because(actor.death_cause())));
      break;
    default:
      lines.push_back(
          StrCat("The actor has been pending for ", Since(source, actor.register_time_ms()), "."));
  }
  GCS_RETURN_IF_ERROR(ExplainWait(source, actor, lines));
  return lines;
}

Explanation Explain(Source& source, const Group& group) {
  Lines lines;
  switch (group.state()) {
    case v1::PLACEMENT_GROUP_STATE_CREATED:
      return Lines{
          StrCat("The group has been placed for ", Since(source, group.ready_time_ms()), ".")};
    case v1::PLACEMENT_GROUP_STATE_PREPARED:
      return Lines{"The group's nodes have set its resources aside, and have yet to commit them."};
    case v1::PLACEMENT_GROUP_STATE_REMOVED:
      return Lines{StrCat("The group was removed ", Since(source, group.end_time_ms()), " ago, ",
                          !group.detached() && group.job_ended() && group.creator_ended()
                              ? "because the job or actor that made it had ended."
                              : "on request.")};
    case v1::PLACEMENT_GROUP_STATE_RESCHEDULING:
      lines.emplace_back("The group is being placed again, because a node of it died.");
      break;
    default:
      lines.push_back(
          StrCat("The group has been pending for ", Since(source, group.create_time_ms()), "."));
  }
  GCS_RETURN_IF_ERROR(ExplainWait(source, group, lines));
  return lines;
}

Explanation Explain(Source& source, const v1::Node& node) {
  if (node.state() == v1::NODE_STATE_DEAD) {
    return Lines{StrCat("The node died ", Since(source, node.end_time_ms()), " ago, because ",
                        Phrase(node.death().reason()), With(node.death().message())),
                 "That is final: its machine has to register under a new id."};
  }
  Lines lines = {StrCat("The node has been alive for ", Since(source, node.start_time_ms()), ".")};
  if (node.has_drain()) {
    lines.push_back("It is draining, and gets no new work" + With(node.drain().message()));
  }
  uint64_t actors = 0;
  v1::ActorFilter on_it;
  on_it.set_node_id(node.id());
  on_it.set_state(v1::ACTOR_STATE_ALIVE);
  GCS_RETURN_IF_ERROR(source.ListActors(on_it, [&](const v1::Actor& /*actor*/) { ++actors; }));
  lines.push_back(StrCat("Live actors on it: ", actors, "."));
  GCS_ASSIGN_OR_RETURN(const auto resources, IfFound(source.GetResources(node.id())));
  if (resources && resources->report_time_ms() != 0) {
    const std::string free = Listed(resources->available());
    lines.push_back(StrCat("It reported ", free.empty() ? "nothing" : free, " free ",
                           Since(source, resources->report_time_ms()), " ago."));
  }
  return lines;
}

Explanation Explain(Source& source, const v1::Task& task) {
  Lines lines;
  if (task.state() == v1::TASK_STATE_PENDING) {
    lines.push_back(StrCat("The task was added ", Since(source, task.add_time_ms()),
                           " ago, and waits for a node to lease it."));
  } else if (task.state() == v1::TASK_STATE_RUNNING) {
    lines.push_back(StrCat("The task has been running for ", Since(source, task.start_time_ms()),
                           task.node_id().empty() ? "" : " on node " + Quoted(task.node_id()),
                           "."));
  } else {
    lines.push_back(StrCat("The task ", task.state() == v1::TASK_STATE_CANCELLED ? "was " : "",
                           Words(task.state()), " ", Since(source, task.end_time_ms()), " ago",
                           With(task.error())));
  }
  if (task.expired_leases() > 0 && task.state() != v1::TASK_STATE_FAILED) {
    lines.push_back(StrCat("Leases of it that have expired: ", task.expired_leases(), "."));
  }
  const auto add = [&](const v1::TaskEvents& attempt) { ListEvents(source, attempt, lines); };
  GCS_RETURN_IF_ERROR(source.ListAttempts(task.id(), "", add).status());
  return lines;
}

Explanation Explain(Source& source, const v1::TaskEvents& attempt) {
  Lines lines;
  ListEvents(source, attempt, lines);
  if (attempt.runtime() == v1::NODE_RUNTIME_RAY && attempt.state() == v1::TASK_STATE_PENDING)
    GCS_RETURN_IF_ERROR(ExplainWait(source, attempt, lines));
  if (attempt.actor_id().empty() || attempt.state() == v1::TASK_STATE_FINISHED) return lines;
  GCS_ASSIGN_OR_RETURN(const auto actor, IfFound(source.GetActor(attempt.actor_id())));
  if (!actor) return lines;
  lines.push_back(StrCat("It belongs to actor ", Quoted(actor->id()), "."));
  GCS_ASSIGN_OR_RETURN(const Lines more, Explain(source, *actor));
  lines.insert(lines.end(), more.begin(), more.end());
  return lines;
}

Explanation Explain(Source& source, const v1::Worker& worker) {
  if (worker.state() == v1::WORKER_STATE_ALIVE) {
    return Lines{StrCat("The worker has been alive for ", Since(source, worker.start_time_ms()),
                        ", on node ", Quoted(worker.node_id()), ".")};
  }
  return Lines{StrCat("The worker ended ", Since(source, worker.end_time_ms()), " ago (",
                      Words(worker.exit_type()), ")", With(worker.exit_detail()))};
}

Explanation Explain(Source& source, const v1::Job& job) {
  Lines lines = {
      job.state() == v1::JOB_STATE_RUNNING
          ? StrCat("The job has been running for ", Since(source, job.start_time_ms()), ".")
          : StrCat("The job ran for ",
                   FormatSpan(absl::Milliseconds(job.end_time_ms() - job.start_time_ms())),
                   " and ended ", Since(source, job.end_time_ms()), " ago", Ending(job),
                   With(job.end_message()))};
  std::map<v1::ActorState, uint64_t> actors;
  uint64_t restarts = 0;
  v1::ActorFilter of_it;
  of_it.set_job_id(job.id());
  GCS_RETURN_IF_ERROR(source.ListActors(of_it, [&](const v1::Actor& actor) {
    ++actors[actor.state()];
    restarts += actor.num_restarts();
  }));
  if (!actors.empty()) {
    lines.push_back(StrCat("Its actors: ", Counted(actors), ".",
                           restarts == 0 ? "" : StrCat(" Restarts of them: ", restarts, ".")));
  }
  return lines;
}

}  // namespace gcs::explain
