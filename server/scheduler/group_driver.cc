#include "server/scheduler/group_driver.h"

#include "server/entities/common/checks.h"
#include "server/schema/groups.h"
#include "server/schema/nodes.h"

namespace gcs::control {
namespace {

using Group = v1::PlacementGroup;

bool NeedsNodes(const Group& group) {
  return group.state() == v1::PLACEMENT_GROUP_STATE_PENDING ||
         group.state() == v1::PLACEMENT_GROUP_STATE_RESCHEDULING;
}

Amounts Sum(const v1::GroupBundles& bundles) {
  Amounts sum;
  for (const v1::Bundle& bundle : bundles.bundles()) sum.Add(Amounts(bundle.resources()));
  return sum;
}

}  // namespace

GroupDriver::GroupDriver(const Environment& env, CommandSender& sender, Capacity& capacity,
                         Reconciler& reconciler)
    : env_(env),
      sender_(sender),
      capacity_(capacity),
      reconciler_(reconciler),
      placer_(capacity),
      queue_(env.loop, "placing groups",
             {[this](const std::string& id) { Advance(id); }, [this] { placer_.BeginPass(); }}) {}

void GroupDriver::OnGroup(const GroupEvent& change) {
  if (!IsLive(change.before) && !IsLive(change.after)) return;
  if (!env_.role.leads) {
    // What the record asked for before was the leader's business.
    if (const auto old = drives_.extract(std::string(change.key())))
      queue_.Remove(old.mapped().item);
    if (!IsLive(change.after) || change.record().state() == v1::PLACEMENT_GROUP_STATE_CREATED)
      return;
  }
  const Group& group = change.record();
  const bool is_new = group.state() == v1::PLACEMENT_GROUP_STATE_PENDING;
  Drive& drive =
      drives_
          .try_emplace(
              group.id(), Item(is_new ? change.revision : 0, group.id()), group.runtime(),
              RetryDelay(env_.options.first_group_retry, env_.options.max_group_retry, 1.5))
          .first->second;
  if (group.state() == v1::PLACEMENT_GROUP_STATE_REMOVED) {
    drive.removed = BundlesByNode(group);
    for (const auto& [node_id, bundles] : drive.removed) {
      drive.holds.emplace_back(capacity_, node_id, Sum(bundles));
    }
  } else if (group.state() == v1::PLACEMENT_GROUP_STATE_PREPARED) {
    drive.holds.clear();  // The record counts them from here on.
  }
  queue_.Add(drive.item);
}

void GroupDriver::Advance(const std::string& group_id) {
  Drive& drive = drives_.at(group_id);
  const state::Row row = env_.durable.Find(kGroups, group_id);
  if (drive.in_round) return;
  if (row && row.revision() > env_.durable.durable()) return;  // OnGroup will bring it back.
  for (const auto& [node_id, bundles] : std::exchange(drive.removed, {})) {
    Release(drive, node_id, bundles);
  }
  drive.holds.clear();
  if (!IsLive(row)) {
    drive.waiting.reset();
  } else if (!drive.waiting || drive.waiting->revision != row.revision()) {
    drive.waiting.reset();
    Group group = kGroups.Decode(row);
    if (group.state() == v1::PLACEMENT_GROUP_STATE_PREPARED) return Commit(std::move(group), drive);
    if (NeedsNodes(group)) drive.waiting.emplace(row.revision(), std::move(group));
  }
  if (drive.waiting) {
    if (!drive.retry) Prepare(drive);
  } else if (drive.releasing.empty()) {
    drives_.erase(group_id);
  }
}

void GroupDriver::RetryLater(Drive& drive) {
  drive.retry.emplace(env_.loop, [this, &drive] {
    drive.retry.reset();
    queue_.Add(drive.item);
  });
  drive.retry->FireWithin(drive.backoff.Next());
}

Placement GroupDriver::Choose(const Drive& drive) {
  const auto& [revision, group, shape, has_been_tried] = *drive.waiting;
  const auto openness = [&](const NodeCapacity& host) -> std::optional<bool> {
    const std::string& id = host.node.id();
    if (host.node.has_drain() || !sender_.Reaches(drive.runtime, id)) return std::nullopt;
    return reconciler_.IsSettled(id) && !drive.releasing.contains(id);
  };
  if (drive.doubtful.empty() && drive.releasing.empty()) {
    const Group::Obstacle known = placer_.ObstacleOf(shape);
    if (has_been_tried && known != Group::OBSTACLE_UNSPECIFIED) return {known};
    return placer_.PlaceCommon(group, shape, openness);
  }
  if (!drive.doubtful.empty()) {
    Placement placement = placer_.PlaceOnAny(group, shape, [&](const NodeCapacity& host) {
      return drive.doubtful.contains(host.node.id()) ? std::nullopt : openness(host);
    });
    if (placement.obstacle == Group::OBSTACLE_UNSPECIFIED) return placement;
  }
  return placer_.PlaceOnAny(group, shape, openness);
}

void GroupDriver::Prepare(Drive& drive) {
  const Placement placement = Choose(drive);
  if (placement.obstacle != Group::OBSTACLE_UNSPECIFIED) {
    queue_.Park(drive.item);
    drive.waiting->has_been_tried = true;
    Group& group = drive.waiting->group;
    if (placement.obstacle == group.obstacle()) return;
    group.set_obstacle(placement.obstacle);
    group.set_attempts(group.attempts() + 1);
    env_.runner.Apply([&](Context& context) { context.txn.Put(kGroups, group.id(), group); });
    drive.waiting->revision = group.revision();
    return;
  }
  Group group = std::move(drive.waiting->group);
  drive.waiting.reset();
  for (v1::Bundle& bundle : *group.mutable_bundles()) {
    bundle.set_node_id(placement.node_ids[bundle.index()]);
  }
  group.set_domain(placement.domain);
  group.set_choice_time_ms(absl::ToUnixMillis(env_.loop.Now()));
  const auto asked = std::make_shared<const NodeBundles>(BundlesByNode(group));
  for (const auto& [node_id, bundles] : *asked) {
    drive.holds.emplace_back(capacity_, node_id, Sum(bundles));
  }
  RunRound(drive, *asked, &v1::NodeCommand::mutable_prepare_bundles,
           [this, group = std::move(group), asked](const Answers& answers) {
             OnPrepared(group, *asked, answers);
           });
}

void GroupDriver::OnPrepared(const Group& planned, const NodeBundles& asked,
                             const Answers& answers) {
  Drive& drive = drives_.at(planned.id());
  drive.doubtful.clear();
  bool is_prepared = false;
  env_.runner.Apply([&](Context& context) {
    for (const auto& [node_id, agreed] : answers) {
      if (agreed != true || !IsLive(context.txn, kNodes, node_id)) drive.doubtful.insert(node_id);
    }
    Group group = context.txn.Get(kGroups, planned.id()).value_or(Group());
    // A group that was removed and dropped meanwhile may have passed its id on.
    const bool is_same = group.create_time_ms() == planned.create_time_ms() &&
                         group.bundles_size() == planned.bundles_size();
    if (drive.doubtful.empty() && is_same && NeedsNodes(group)) {
      for (const auto& [node_id, bundles] : asked) {
        for (const v1::Bundle& bundle : bundles.bundles()) {
          group.mutable_bundles(static_cast<int>(bundle.index()))->set_node_id(node_id);
        }
      }
      group.set_state(v1::PLACEMENT_GROUP_STATE_PREPARED);
      group.clear_obstacle();
      group.set_domain(planned.domain());
      group.set_choice_time_ms(planned.choice_time_ms());
      group.set_attempts(group.attempts() + 1 + std::exchange(drive.failed_rounds, 0));
      context.txn.Put(kGroups, group.id(), group);
      is_prepared = true;
    }
  });
  if (is_prepared) return;

  ++drive.failed_rounds;
  drive.holds.clear();
  for (const auto& [node_id, agreed] : answers) {
    if (agreed == false) {
      capacity_.TrustReport(node_id);
    } else {
      Release(drive, node_id, asked.at(node_id));
    }
    // The request may yet arrive, and then after the release.
    if (!agreed) reconciler_.RepeatLater(node_id);
  }
  RetryLater(drive);
}

void GroupDriver::Commit(Group group, Drive& drive) {
  for (v1::Bundle& bundle : *group.mutable_bundles()) {
    if (bundle.committed()) bundle.clear_node_id();
  }
  const auto asked = std::make_shared<const NodeBundles>(BundlesByNode(group));
  RunRound(drive, *asked, &v1::NodeCommand::mutable_commit_bundles,
           [this, group_id = group.id(), asked](const Answers& answers) {
             OnCommitted(group_id, *asked, answers);
           });
}

void GroupDriver::OnCommitted(const std::string& group_id, const NodeBundles& asked,
                              const Answers& answers) {
  Drive& drive = drives_.at(group_id);
  bool is_settled = false;
  env_.runner.Apply([&](Context& context) {
    Group group = context.txn.Get(kGroups, group_id).value_or(Group());
    if (group.state() != v1::PLACEMENT_GROUP_STATE_PREPARED) return;
    for (v1::Bundle& bundle : *group.mutable_bundles()) {
      if (bundle.node_id().empty()) continue;
      const bool holds = bundle.committed() || answers.at(bundle.node_id()) == true;
      bundle.set_committed(holds && IsLive(context.txn, kNodes, bundle.node_id()));
      if (!bundle.committed()) bundle.clear_node_id();
    }
    SettleState(group, context.now_ms);
    context.txn.Put(kGroups, group_id, group);
    is_settled = true;
  });
  if (!is_settled) return;

  for (const auto& [node_id, agreed] : answers) {
    if (agreed == true) continue;
    drive.doubtful.insert(node_id);
    Release(drive, node_id, asked.at(node_id));
    RetryLater(drive);
  }
}

void GroupDriver::Release(Drive& drive, const std::string& node_id,
                          const v1::GroupBundles& bundles) {
  v1::NodeCommand command;
  *command.mutable_release_bundles() = bundles;
  const auto releasing =
      drive.releasing.emplace(std::piecewise_construct, std::tie(node_id),
                              std::forward_as_tuple(capacity_, node_id, Sum(bundles)));
  sender_.Send(drive.runtime, node_id, std::move(command),
               guard_.Wrap([this, &drive, releasing](const auto& /*result*/) {
                 // For a group that is parked, each release counts as new room.
                 drive.releasing.erase(releasing);
                 if (drive.releasing.empty()) queue_.Add(drive.item);
               }));
}

void GroupDriver::RunRound(Drive& drive, const NodeBundles& bundles,
                           v1::GroupBundles* (v1::NodeCommand::*field)(),
                           std::function<void(const Answers&)> done) {
  if (bundles.empty()) {
    done({});
    return;
  }
  drive.in_round = true;
  const auto answers = std::make_shared<Answers>();
  const auto finish = std::make_shared<decltype(done)>(std::move(done));
  for (const auto& [node_id, on_node] : bundles) {
    v1::NodeCommand command;
    *(command.*field)() = on_node;
    in_rounds_.insert(node_id);
    auto collect = [this, &drive, answers, finish, node_id,
                    count = bundles.size()](const absl::StatusOr<v1::NodeCommandResult>& result) {
      (*answers)[node_id] = result.ok() ? std::optional(result->error().empty()) : std::nullopt;
      if (answers->size() < count) return;
      drive.in_round = false;
      for (const auto& [id, agreed] : *answers) in_rounds_.erase(in_rounds_.find(id));
      (*finish)(*answers);
      queue_.Add(drive.item);
    };
    sender_.Send(drive.runtime, node_id, std::move(command), guard_.Wrap(std::move(collect)));
  }
}

}  // namespace gcs::control
