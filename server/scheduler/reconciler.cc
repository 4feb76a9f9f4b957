#include "server/scheduler/reconciler.h"

#include <algorithm>

#include "server/entities/common/checks.h"
#include "server/entities/groups/life.h"
#include "server/schema/actors.h"
#include "server/schema/groups.h"
#include "server/schema/nodes.h"

namespace gcs::control {
namespace {

constexpr absl::Duration kRepeatAfter = absl::Seconds(10);
constexpr absl::Duration kRetryRepeatAfter = absl::Seconds(1);

std::vector<std::string> OpenLeases(const World& world, const std::string& node_id) {
  std::vector<std::string> ids;
  const std::string prefix = OpenLeaseKey(node_id, "");
  world.ForEach({&kOpenLeases, prefix},
                [&](const state::Row& row) { ids.emplace_back(row.key().substr(prefix.size())); });
  return ids;
}

v1::Reconcile Inventory(const World& world, const std::string& node_id) {
  v1::Reconcile inventory;
  world.ForEach(state::Selector{&kActors}.Where(kByNode, node_id), [&](const state::Row& row) {
    if (!IsLive(row)) return;
    const v1::Actor actor = kActors.Decode(row);
    if (actor.manager() == v1::ACTOR_MANAGER_SERVER && actor.state() != v1::ACTOR_STATE_DEAD) {
      inventory.add_worker_ids(actor.address().worker_id());
    }
  });
  world.ForEach(state::Selector{&kGroups}.Where(kByNode, node_id), [&](const state::Row& row) {
    *inventory.add_groups() = BundlesByNode(kGroups.Decode(row)).at(node_id);
  });
  for (const std::string& id : OpenLeases(world, node_id)) inventory.add_abandoned_lease_ids(id);
  return inventory;
}

}  // namespace

std::string OpenLeaseKey(absl::string_view node_id, absl::string_view lease_id) {
  return absl::StrCat(Delimited(node_id), lease_id);
}

Reconciler::Reconciler(World& world, Work on_settled)
    : world_(world),
      on_settled_(std::move(on_settled)),
      turn_(world.loop, [this] { TakeTurn(); }),
      repeat_(world.loop, [this] { Repeat(); }) {}

void Reconciler::Start() {
  world_.ForEach({&kNodes}, [&](const state::Row& row) { due_.emplace_back(row.key()); });
  std::ranges::reverse(due_);
  unsettled_.insert(due_.begin(), due_.end());
  turn_.FireSoon();
}

// One node at a time, so that a new leader answers its clients first.
void Reconciler::TakeTurn() {
  if (due_.empty()) return;
  const std::string node_id = std::move(due_.back());
  due_.pop_back();
  Reconcile(node_id);
  turn_.FireSoon();
}

void Reconciler::RepeatLater(std::function<bool()> is_placing) {
  is_placing_ = std::move(is_placing);
  for (const std::string& node_id : due_) to_repeat_[node_id] = OpenLeases(world_, node_id);
  repeat_.FireWithin(kRepeatAfter);
}

void Reconciler::Repeat() {
  const bool is_placing = is_placing_();
  std::erase_if(to_repeat_, [&](const auto& entry) {
    const auto& [node_id, lease_ids] = entry;
    if (!IsLive(world_.Find(kNodes, node_id))) return true;
    if (is_placing || !IsSettled(node_id) || !OpenLeases(world_, node_id).empty()) return false;
    for (const std::string& lease_id : lease_ids) {
      v1::NodeCommand command;
      command.mutable_cancel_lease()->set_lease_id(lease_id);
      world_.Send(kNodes.Decode(world_.Find(kNodes, node_id)).runtime(), node_id,
                  std::move(command), nullptr);
    }
    unsettled_.insert(node_id);
    due_.push_back(node_id);
    return true;
  });
  turn_.FireSoon();
  if (!to_repeat_.empty()) repeat_.FireWithin(kRetryRepeatAfter);
}

void Reconciler::Reconcile(const std::string& node_id) {
  const state::Row node = world_.Find(kNodes, node_id);
  if (!IsLive(node)) {
    ForgetLeases(node_id);
    unsettled_.erase(node_id);
    return;
  }
  v1::NodeCommand command;
  *command.mutable_reconcile() = Inventory(world_, node_id);
  world_.Send(kNodes.Decode(node).runtime(), node_id, std::move(command),
              guard_.Wrap([this, node_id](const auto& /*result*/) {
                ForgetLeases(node_id);
                unsettled_.erase(node_id);
                on_settled_();
              }));
}

void Reconciler::ForgetLeases(absl::string_view node_id) {
  for (bool more = true; more;) {
    state::Transaction txn(world_.durable);
    while (!txn.full()) {
      const state::Row lease = txn.First({&kOpenLeases, OpenLeaseKey(node_id, "")});
      if (!lease) break;
      txn.Erase(kOpenLeases, lease.key());
    }
    more = txn.full();
    txn.Commit();
  }
}

}  // namespace gcs::control
