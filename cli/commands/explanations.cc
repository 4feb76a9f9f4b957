#include "cli/commands/explanations.h"

#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "accessors/actor_info_accessor.h"
#include "accessors/await.h"
#include "accessors/node_info_accessor.h"
#include "accessors/placement_group_info_accessor.h"
#include "accessors/task_info_accessor.h"
#include "base/bytes.h"
#include "base/status.h"
#include "cli/output/text.h"
#include "proto/enums.h"

namespace gcs::cli {
namespace {

using absl::StrCat;
using Cause = v1::ActorDeathCause;
using Group = v1::PlacementGroup;
using Lines = std::vector<std::string>;

std::string Since(int64_t time_ms) { return Age(absl::Now() - absl::FromUnixMillis(time_ms)); }

template <typename Enum>
std::string Words(Enum value) {
  const std::string name = ShortName(google::protobuf::GetEnumDescriptor<Enum>(), value);
  return absl::StrReplaceAll(absl::AsciiStrToLower(name), {{"_", " "}});
}

// Ends a sentence.
std::string With(absl::string_view detail) {
  return detail.empty() ? "." : StrCat(": ", absl::StripTrailingAsciiWhitespace(detail));
}

// The record may have been evicted.
template <typename Record, typename Get>
absl::StatusOr<std::optional<Record>> Find(Get get) {
  absl::StatusOr<Record> record = Await<Record>(get);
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
  const std::string& message = cause.message();
  const bool is_whole = cause.reason() != Cause::REASON_OUT_OF_MEMORY &&
                        (message.starts_with("node '") || message.starts_with("worker '") ||
                         message.starts_with("its placement group '"));
  return StrCat("because ", is_whole ? message : Phrase(cause.reason()) + With(message));
}

void ExplainDeath(const v1::Actor& actor, Lines& lines) {
  const Cause& cause = actor.death_cause();
  lines.push_back(StrCat("The actor died ", Since(actor.end_time_ms()), " ago, ",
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
                ToText("", ToJson(holder)["resources"]), " on node ", Quoted(holder.node_id()),
                ".");
}

// Adds what the server says of an actor or a group. One that is too old says nothing.
template <typename Accessor>
absl::Status AddWaitReasons(Accessor& accessor, const std::string& id, bool has_bundles,
                            Lines& lines) {
  const auto reasons =
      Await<std::vector<v1::WaitReason>>([&](auto done) { accessor.AsyncExplain(id, done); });
  if (!reasons.ok())
    return absl::IsUnimplemented(reasons.status()) ? absl::OkStatus() : reasons.status();
  for (const v1::WaitReason& reason : *reasons) {
    lines.push_back((has_bundles ? StrCat("Bundle ", reason.bundle_index(), " ") : "It ") +
                    reason.message());
    for (const v1::WaitReason::Holder& holder : reason.holders()) lines.push_back(Describe(holder));
  }
  return absl::OkStatus();
}

absl::Status ExplainWait(Accessors& store, const v1::Actor& actor, Lines& lines) {
  if (actor.manager() != v1::ACTOR_MANAGER_SERVER) {
    lines.emplace_back("The client that registered it has to place it and report it alive.");
  } else if (!actor.address().worker_id().empty()) {
    lines.push_back(StrCat("It has worker ", Quoted(actor.address().worker_id()), " on node ",
                           Quoted(actor.address().node_id()), ", which is constructing it."));
  } else if (actor.group_id().empty()) {
    return AddWaitReasons(store.Actors(), actor.id(), /*has_bundles=*/false, lines);
  } else {
    GCS_ASSIGN_OR_RETURN(const auto group, Find<Group>([&](auto done) {
                           store.PlacementGroups().AsyncGet(actor.group_id(), done);
                         }));
    const bool is_placed = !group || group->state() == v1::PLACEMENT_GROUP_STATE_CREATED;
    lines.push_back(StrCat("It waits for ", is_placed ? "a bundle with room for it in " : "",
                           "placement group ", Quoted(actor.group_id()), "."));
    if (is_placed) return absl::OkStatus();
    GCS_ASSIGN_OR_RETURN(const Lines more, Explain(store, *group));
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

absl::Status ExplainWait(Accessors& store, const Group& group, Lines& lines) {
  if (group.obstacle() == Group::OBSTACLE_INFEASIBLE) {
    lines.emplace_back("It would not fit even if the nodes were idle.");
  } else if (group.obstacle() == Group::OBSTACLE_NO_RESOURCES) {
    lines.emplace_back("It would fit if the nodes were idle.");
  }
  lines.push_back(ExplainStrategy(group));
  return AddWaitReasons(store.PlacementGroups(), group.id(), /*has_bundles=*/true, lines);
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

void ListEvents(const v1::TaskEvents& attempt, Lines& lines) {
  for (const v1::TaskEvent& event : attempt.events()) {
    lines.push_back(StrCat("Attempt ", attempt.attempt(), " was ", Words(event.state()), " ",
                           Age(absl::Now() - absl::FromUnixNanos(event.time_ns())), " ago",
                           With(event.detail())));
  }
}

}  // namespace

Explanation Explain(Accessors& store, const v1::Actor& actor) {
  Lines lines;
  switch (actor.state()) {
    case v1::ACTOR_STATE_DEAD:
      ExplainDeath(actor, lines);
      return lines;
    case v1::ACTOR_STATE_ALIVE:
      lines.push_back(StrCat("The actor has been alive for ", Since(actor.state_time_ms()),
                             ", on node ", Quoted(actor.address().node_id()), "."));
      if (actor.num_restarts() > 0)
        lines.push_back("It last restarted " + Because(actor.death_cause()));
      if (actor.kill_requested()) lines.emplace_back("Its worker is being stopped.");
      return lines;
    case v1::ACTOR_STATE_DEPENDENCIES_UNREADY:
      lines.push_back(StrCat("The actor has waited ", Since(actor.register_time_ms()),
                             " for its owner to have its arguments ready."));
      return lines;
    case v1::ACTOR_STATE_RESTARTING:
      lines.push_back(StrCat("The actor has been restarting for ", Since(actor.state_time_ms()),
                             ", ", Because(actor.death_cause())));
      break;
    default:
      lines.push_back(
          StrCat("The actor has been pending for ", Since(actor.register_time_ms()), "."));
  }
  GCS_RETURN_IF_ERROR(ExplainWait(store, actor, lines));
  return lines;
}

Explanation Explain(Accessors& store, const Group& group) {
  Lines lines;
  switch (group.state()) {
    case v1::PLACEMENT_GROUP_STATE_CREATED:
      return Lines{StrCat("The group has been placed for ", Since(group.ready_time_ms()), ".")};
    case v1::PLACEMENT_GROUP_STATE_PREPARED:
      return Lines{"The group's nodes have set its resources aside, and have yet to commit them."};
    case v1::PLACEMENT_GROUP_STATE_REMOVED:
      return Lines{StrCat("The group was removed ", Since(group.end_time_ms()), " ago, ",
                          !group.detached() && group.job_ended() && group.creator_ended()
                              ? "because the job or actor that made it had ended."
                              : "on request.")};
    case v1::PLACEMENT_GROUP_STATE_RESCHEDULING:
      lines.emplace_back("The group is being placed again, because a node of it died.");
      break;
    default:
      lines.push_back(
          StrCat("The group has been pending for ", Since(group.create_time_ms()), "."));
  }
  GCS_RETURN_IF_ERROR(ExplainWait(store, group, lines));
  return lines;
}

Explanation Explain(Accessors& store, const v1::Node& node) {
  if (node.state() == v1::NODE_STATE_DEAD) {
    return Lines{StrCat("The node died ", Since(node.end_time_ms()), " ago, because ",
                        Phrase(node.death().reason()), With(node.death().message())),
                 "That is final: its machine has to register under a new id."};
  }
  Lines lines = {StrCat("The node has been alive for ", Since(node.start_time_ms()), ".")};
  if (node.has_drain()) {
    lines.push_back("It is draining, and gets no new work" + With(node.drain().message()));
  }
  GCS_ASSIGN_OR_RETURN(const auto actors, AwaitAll<v1::Actor>([&](auto page, auto done) {
                         store.Actors().AsyncList(
                             {.node_id = node.id(), .state = v1::ACTOR_STATE_ALIVE}, page, done);
                       }));
  lines.push_back(StrCat("Live actors on it: ", actors.size(), "."));
  GCS_ASSIGN_OR_RETURN(const auto resources, Find<v1::NodeResources>([&](auto done) {
                         store.Nodes().AsyncGetResources(node.id(), done);
                       }));
  if (resources && resources->report_time_ms() != 0) {
    const std::string free = ToText("", ToJson(*resources)["available"]);
    lines.push_back(StrCat("It reported ", free.empty() ? "nothing" : free, " free ",
                           Since(resources->report_time_ms()), " ago."));
  }
  return lines;
}

Explanation Explain(Accessors& store, const v1::Task& task) {
  Lines lines;
  if (task.state() == v1::TASK_STATE_PENDING) {
    lines.push_back(StrCat("The task was added ", Since(task.add_time_ms()),
                           " ago, and waits for a node to lease it."));
  } else if (task.state() == v1::TASK_STATE_RUNNING) {
    lines.push_back(StrCat("The task has been running for ", Since(task.start_time_ms()),
                           task.node_id().empty() ? "" : " on node " + Quoted(task.node_id()),
                           "."));
  } else {
    lines.push_back(StrCat("The task ", task.state() == v1::TASK_STATE_CANCELLED ? "was " : "",
                           Words(task.state()), " ", Since(task.end_time_ms()), " ago",
                           With(task.error())));
  }
  if (task.expired_leases() > 0 && task.state() != v1::TASK_STATE_FAILED) {
    lines.push_back(StrCat("Leases of it that have expired: ", task.expired_leases(), "."));
  }
  const auto list = [&](auto page, auto done) {
    store.Tasks().AsyncListEvents({.task_id = task.id()}, page, done);
  };
  GCS_ASSIGN_OR_RETURN(const auto attempts, (AwaitAll<v1::TaskEvents, TaskEventsPage>(list)));
  for (const v1::TaskEvents& attempt : attempts) ListEvents(attempt, lines);
  return lines;
}

Explanation Explain(Accessors& store, const v1::TaskEvents& attempt) {
  Lines lines;
  ListEvents(attempt, lines);
  if (attempt.actor_id().empty() || attempt.state() == v1::TASK_STATE_FINISHED) return lines;
  GCS_ASSIGN_OR_RETURN(const auto actor, Find<v1::Actor>([&](auto done) {
                         store.Actors().AsyncGet(attempt.actor_id(), done);
                       }));
  if (!actor) return lines;
  lines.push_back(StrCat("It belongs to actor ", Quoted(actor->id()), "."));
  GCS_ASSIGN_OR_RETURN(const Lines more, Explain(store, *actor));
  lines.insert(lines.end(), more.begin(), more.end());
  return lines;
}

}  // namespace gcs::cli
