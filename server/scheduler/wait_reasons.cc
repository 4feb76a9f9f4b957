#include "server/scheduler/wait_reasons.h"

#include "absl/strings/str_join.h"
#include "base/quantities.h"
#include "server/entities/common/checks.h"
#include "server/scheduler/scheduler.h"
#include "server/scheduler/shape.h"
#include "server/schema/actors.h"
#include "server/schema/groups.h"
#include "server/schema/tasks.h"

namespace gcs::control {
namespace {

using Reason = v1::WaitReason;
using Hosts = std::vector<const NodeCapacity*>;

constexpr int kMostReasons = 10;
constexpr int kMostHolders = 10;
// Bounds the search for those.
constexpr size_t kMostBytesLookedAt = 256 * kKiB;

std::string Listed(const std::map<std::string, int64_t>& amounts) {
  return absl::StrJoin(amounts, ",", [](std::string* out, const auto& amount) {
    absl::StrAppend(out, amount.first, "=",
                    FormatResource(amount.first, Amounts::Unscale(amount.second)));
  });
}

std::string Listed(const LabelMap& selector) {
  return absl::StrJoin(std::map<std::string, std::string>(selector.begin(), selector.end()), ",",
                       absl::PairFormatter("="));
}

// What one actor, bundle or task asks of a node.
class Search {
 public:
  Search(Scheduler& scheduler, Context& context, v1::NodeRuntime runtime,
         const Amounts::Quantities& needs, const LabelMap& selector)
      : scheduler_(scheduler),
        context_(context),
        runtime_(runtime),
        needs_(needs),
        selector_(selector),
        hosts_(scheduler.capacity.Nodes(runtime)) {}

  // Narrows the nodes down as the drivers do, and names the step that leaves none.
  Reason Run() {
    const size_t alive = hosts_.size();
    if (alive == 0) return Say(Reason::KIND_NO_NODES, "needs a node, and none is alive.");
    const LabelSelector labels(selector_);
    if (!Narrow([&](const NodeCapacity& host) { return labels.Matches(host.node.labels()); })) {
      return Say(Reason::KIND_LABELS, "needs a node with the labels ", Listed(selector_),
                 ", and none is alive.");
    }
    std::string text =
        absl::StrCat("needs ",
                     needs_.begin() == needs_.end()
                         ? "a node"
                         : Listed(std::map<std::string, int64_t>(needs_.begin(), needs_.end())),
                     selector_.empty() ? "" : " with the labels " + Listed(selector_));
    if (!NarrowToThoseWith(&NodeCapacity::Total)) {
      return Say(Reason::KIND_TOO_LARGE, text, ", which no live node has. The most on any is ",
                 Most(&NodeCapacity::Total), ".");
    }
    if (!Narrow([](const NodeCapacity& host) { return !host.node.has_drain(); })) {
      return Say(Reason::KIND_DRAINING, text, ", and every node that has that is draining.");
    }
    absl::StrAppend(&text, ". That fits ", hosts_.size(), " of ", alive, " live nodes");
    const Hosts fitting = hosts_;
    if (!NarrowToThoseWith(&NodeCapacity::Available)) {
      FindHolders(fitting);
      return Say(Reason::KIND_IN_USE, text,
                 ", but none has it free. The most that is free on any is ",
                 Most(&NodeCapacity::Available), ".");
    }
    if (scheduler_.sender.leads() && !Narrow([&](const NodeCapacity& host) {
          return scheduler_.sender.Reaches(runtime_, host.node.id());
        })) {
      return Say(Reason::KIND_NOT_SERVED, text,
                 ", but each that has it free does not answer the server's commands.");
    }
    FindHolders(fitting);
    return Say(Reason::KIND_HAS_ROOM, text, ", and ", hosts_.size(),
               " of those have room for it alone.");
  }

 private:
  using Measure = int64_t (NodeCapacity::*)(const std::string&) const;

  template <typename... Parts>
  Reason Say(Reason::Kind kind, const Parts&... parts) {
    reason_.set_kind(kind);
    reason_.set_message(absl::StrCat(parts...));
    return reason_;
  }

  // Leaves the hosts as they are if none would remain.
  bool Narrow(absl::FunctionRef<bool(const NodeCapacity&)> will_do) {
    const auto fails = [&](const NodeCapacity* host) { return !will_do(*host); };
    if (std::ranges::all_of(hosts_, fails)) return false;
    std::erase_if(hosts_, fails);
    return true;
  }

  bool NarrowToThoseWith(Measure measure) {
    return Narrow([&](const NodeCapacity& host) {
      return std::ranges::all_of(
          needs_, [&](const auto& need) { return (host.*measure)(need.first) >= need.second; });
    });
  }

  std::string Most(Measure measure) const {
    std::map<std::string, int64_t> most;
    for (const NodeCapacity* host : hosts_) {
      for (const auto& [name, needed] : needs_)
        most[name] = std::max(most[name], (host->*measure)(name));
    }
    return Listed(most);
  }

  void FindHolders(const Hosts& hosts) {
    size_t bytes = 0;
    const auto goes_on = [&] {
      return reason_.holders_size() < kMostHolders && bytes < kMostBytesLookedAt;
    };
    for (auto host = hosts.begin(); host != hosts.end() && goes_on(); ++host) {
      const auto scan = [&](const auto& table) {
        const auto on_node = state::Selector{&table}.Where(kByNode, (*host)->node.id());
        context_.txn.Scan(on_node, "", [&](const state::Row& row, absl::string_view /*position*/) {
          if (!goes_on()) return false;
          bytes += IsLive(row) ? row.bytes() : row.key().size();
          if (IsLive(row)) Consider(table.Decode(row), **host);
          return true;
        });
      };
      scan(kGroups);
      scan(kActors);
    }
  }

  // One in a group uses that group's bundles.
  void Consider(const v1::Actor& actor, const NodeCapacity& host) {
    if (actor.manager() != v1::ACTOR_MANAGER_SERVER || actor.state() == v1::ACTOR_STATE_DEAD ||
        !actor.group_id().empty())
      return;
    if (Reason::Holder* holder = Add(actor, Amounts(actor.required_resources()), host))
      holder->set_actor_id(actor.id());
  }

  void Consider(const v1::PlacementGroup& group, const NodeCapacity& host) {
    Amounts held;
    for (const v1::Bundle& bundle : group.bundles()) {
      if (bundle.node_id() == host.node.id()) held.Add(Amounts(bundle.resources()));
    }
    if (Reason::Holder* holder = Add(group, held, host)) holder->set_group_id(group.id());
  }

  // Null if it holds nothing that is needed.
  template <typename Record>
  Reason::Holder* Add(const Record& record, const Amounts& held, const NodeCapacity& host) {
    Reason::Holder holder;
    for (const auto& [name, needed] : needs_) {
      if (held[name] > 0) (*holder.mutable_resources())[name] = Amounts::Unscale(held[name]);
    }
    if (holder.resources().empty()) return nullptr;
    holder.set_name(record.name());
    holder.set_namespace_(record.namespace_());
    holder.set_node_id(host.node.id());
    return &(*reason_.add_holders() = std::move(holder));
  }

  Scheduler& scheduler_;
  Context& context_;
  const v1::NodeRuntime runtime_;
  const Amounts needs_;
  const LabelMap& selector_;
  Hosts hosts_;
  Reason reason_;
};

absl::Status ExplainActor(Scheduler& scheduler, Context& context,
                          const v1::ExplainActorRequest& request, v1::ExplainActorReply& reply) {
  v1::Actor actor;
  GCS_RETURN_IF_ERROR(Require(context.txn, kActors, "actor", request.actor_id(), actor));
  const bool is_on_its_way = actor.state() == v1::ACTOR_STATE_PENDING_CREATION ||
                             actor.state() == v1::ACTOR_STATE_RESTARTING;
  if (actor.manager() != v1::ACTOR_MANAGER_SERVER || !is_on_its_way ||
      !actor.address().worker_id().empty() || !actor.group_id().empty()) {
    return absl::OkStatus();
  }
  Reason& reason = *reply.add_reasons();
  // Ray's actors wait at a raylet, whatever the reason.
  const std::string asked =
      actor.runtime() == v1::NODE_RUNTIME_RAY ? "" : scheduler.actors.AskedNode(actor.id());
  if (asked.empty()) {
    reason = Search(scheduler, context, actor.runtime(), actor.required_resources(),
                    actor.label_selector())
                 .Run();
  } else {
    reason.set_kind(Reason::KIND_ASKED);
    reason.set_message(absl::StrCat("waits for node ", Quoted(asked), " to give it a worker."));
  }
  return absl::OkStatus();
}

absl::Status ExplainGroup(Scheduler& scheduler, Context& context,
                          const v1::ExplainPlacementGroupRequest& request,
                          v1::ExplainPlacementGroupReply& reply) {
  v1::PlacementGroup group;
  GCS_RETURN_IF_ERROR(Require(context.txn, kGroups, "placement group", request.group_id(), group));
  if (group.state() == v1::PLACEMENT_GROUP_STATE_REMOVED) return absl::OkStatus();
  std::set<std::string> kinds;
  for (const v1::Bundle& bundle : group.bundles()) {
    if (reply.reasons_size() == kMostReasons) break;
    if (!bundle.node_id().empty() ||
        !kinds.insert(DemandKey(Amounts(bundle.resources()), bundle.label_selector())).second)
      continue;
    Reason& reason = *reply.add_reasons();
    reason =
        Search(scheduler, context, group.runtime(), bundle.resources(), bundle.label_selector())
            .Run();
    reason.set_bundle_index(bundle.index());
  }
  return absl::OkStatus();
}

absl::Status ExplainTask(Scheduler& scheduler, Context& context,
                         const v1::ExplainTaskRequest& request, v1::ExplainTaskReply& reply) {
  GCS_RETURN_IF_ERROR(CheckId("task", request.task_id()));
  const auto attempt =
      context.soft.Get(kTaskEvents, AttemptKey(request.task_id(), request.attempt()));
  if (!attempt) {
    return NotFound("task ", Quoted(request.task_id()), " has no events of attempt ",
                    request.attempt());
  }
  const std::optional<TaskDemand> demand = scheduler.find_task_demand(*attempt);
  if (!demand) return absl::OkStatus();
  Reason& reason = *reply.add_reasons();
  if (demand->group_id.empty()) {
    reason = Search(scheduler, context, attempt->runtime(), demand->needs.resources(),
                    demand->needs.label_selector())
                 .Run();
  } else {
    reason.set_kind(Reason::KIND_IN_USE);
    reason.set_message(absl::StrCat("waits for a bundle with room for it in placement group ",
                                    Quoted(demand->group_id), "."));
  }
  return absl::OkStatus();
}

}  // namespace

void AddWaitReasonRules(Rules& rules, Scheduler& scheduler) {
  rules.AddAllWith(scheduler, ExplainActor, ExplainGroup, ExplainTask);
}

}  // namespace gcs::control
