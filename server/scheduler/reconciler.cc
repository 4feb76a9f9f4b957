#include "server/scheduler/reconciler.h"

#include <algorithm>

#include "server/entities/common/checks.h"
#include "server/schema/actors.h"
#include "server/schema/groups.h"
#include "server/schema/nodes.h"

namespace gcs::control {
namespace {

constexpr absl::Duration kRepeatAfter = absl::Seconds(10);
constexpr absl::Duration kLongestPause = absl::Seconds(5);
constexpr absl::Duration kLookEvery = absl::Milliseconds(100);

std::vector<std::string> OpenLeases(const state::Database& durable, const std::string& node_id) {
  std::vector<std::string> ids;
  const std::string prefix = OpenLeaseKey(node_id, "");
  durable.ForEach({&kOpenLeases, prefix}, [&](const state::Row& row) {
    ids.emplace_back(row.key().substr(prefix.size()));
  });
  return ids;
}

v1::Reconcile Inventory(const state::Database& durable, BundleCache& bundles,
                        const std::string& node_id) {
  v1::Reconcile inventory;
  durable.ForEach(state::Selector{&kActors}.Where(kByNode, node_id), [&](const state::Row& row) {
    if (!IsLive(row)) return;
    const v1::Actor actor = kActors.Decode(row);
    if (actor.manager() == v1::ACTOR_MANAGER_SERVER && actor.state() != v1::ACTOR_STATE_DEAD) {
      inventory.add_worker_ids(actor.address().worker_id());
    }
  });
  durable.ForEach(state::Selector{&kGroups}.Where(kByNode, node_id), [&](const state::Row& row) {
    *inventory.add_groups() = bundles.Of(row).at(node_id);
  });
  for (const std::string& id : OpenLeases(durable, node_id)) inventory.add_abandoned_lease_ids(id);
  return inventory;
}

}  // namespace

std::string OpenLeaseKey(absl::string_view node_id, absl::string_view lease_id) {
  return absl::StrCat(Delimited(node_id), lease_id);
}

Reconciler::Reconciler(const Environment& env, CommandSender& sender,
                       std::function<bool(const std::string&)> is_placing, Work on_settled)
    : env_(env),
      sender_(sender),
      on_settled_(std::move(on_settled)),
      turn_(env.loop, [this] { TakeTurn(); }),
      is_placing_(std::move(is_placing)),
      repeat_(env.loop, [this] { RepeatDue(); }) {}

void Reconciler::Start(bool repeats) {
  env_.durable.ForEach({&kNodes}, [&](const state::Row& row) { due_.emplace_back(row.key()); });
  std::ranges::reverse(due_);
  unsettled_.insert(due_.begin(), due_.end());
  for (const std::string& node_id : due_) {
    if (repeats) RepeatLater(node_id, OpenLeases(env_.durable, node_id));
  }
  turn_.FireSoon();
}

// One node at a time, so that a new leader answers its clients first.
void Reconciler::TakeTurn() {
  if (due_.empty()) return bundles_.Clear();
  const std::string node_id = std::move(due_.back());
  due_.pop_back();
  Reconcile(node_id);
  turn_.FireSoon();
}

void Reconciler::RepeatLater(const std::string& node_id,
                             const std::vector<std::string>& lease_ids) {
  if (!IsLive(env_.durable.Find(kNodes, node_id))) return;
  Repetition& repetition = to_repeat_[node_id];
  repetition.due = env_.loop.Monotonic() + kRepeatAfter;
  if (std::exchange(repetition.is_pausing_node, false)) on_settled_();
  repetition.lease_ids.insert(repetition.lease_ids.end(), lease_ids.begin(), lease_ids.end());
  repeat_.FireWithin(kRepeatAfter);
}

bool Reconciler::IsSettled(const std::string& node_id) const {
  const auto repetition = to_repeat_.find(node_id);
  return !unsettled_.contains(node_id) &&
         (repetition == to_repeat_.end() || !repetition->second.is_pausing_node);
}

void Reconciler::RepeatDue() {
  const absl::Duration now = env_.loop.Monotonic();
  for (auto entry = to_repeat_.begin(); entry != to_repeat_.end();) {
    auto& [node_id, repetition] = *entry;
    if (now >= repetition.due && TryToRepeat(node_id, repetition)) {
      entry = to_repeat_.erase(entry);
    } else {
      repeat_.FireWithin(std::max(repetition.due - now, kLookEvery));
      ++entry;
    }
  }
  turn_.FireSoon();
}

bool Reconciler::TryToRepeat(const std::string& node_id, Repetition& repetition) {
  if (!IsLive(env_.durable.Find(kNodes, node_id))) return true;
  const std::vector<std::string> open_leases = OpenLeases(env_.durable, node_id);
  if (open_leases.empty() && !is_placing_(node_id) && !unsettled_.contains(node_id)) {
    CancelLeases(node_id, repetition.lease_ids);
    unsettled_.insert(node_id);
    due_.push_back(node_id);
    return true;
  }
  if (!std::exchange(repetition.is_pausing_node, true)) {
    // They may be waiting for the very resources that have leaked. Their actors will ask again.
    CancelLeases(node_id, open_leases);
  } else if (env_.loop.Monotonic() >= repetition.due + kLongestPause) {
    RepeatLater(node_id);
  }
  return false;
}

void Reconciler::CancelLeases(const std::string& node_id,
                              const std::vector<std::string>& lease_ids) {
  const v1::NodeRuntime runtime = kNodes.Decode(env_.durable.Find(kNodes, node_id)).runtime();
  for (const std::string& lease_id : lease_ids) {
    v1::NodeCommand command;
    command.mutable_cancel_lease()->set_lease_id(lease_id);
    sender_.Send(runtime, node_id, std::move(command), nullptr);
  }
}

void Reconciler::Reconcile(const std::string& node_id) {
  const state::Row node = env_.durable.Find(kNodes, node_id);
  if (!IsLive(node)) {
    ForgetLeases(node_id);
    unsettled_.erase(node_id);
    return;
  }
  v1::NodeCommand command;
  *command.mutable_reconcile() = Inventory(env_.durable, bundles_, node_id);
  sender_.Send(kNodes.Decode(node).runtime(), node_id, std::move(command),
               guard_.Wrap([this, node_id](const auto& /*result*/) {
                 ForgetLeases(node_id);
                 unsettled_.erase(node_id);
                 on_settled_();
               }));
}

void Reconciler::ForgetLeases(absl::string_view node_id) {
  for (bool more = true; more;) {
    env_.runner.Apply([&](Context& context) {
      state::Transaction& txn = context.txn;
      while (!txn.full()) {
        const state::Row lease = txn.First({&kOpenLeases, OpenLeaseKey(node_id, "")});
        if (!lease) break;
        txn.Erase(kOpenLeases, lease.key());
      }
      more = txn.full();
    });
  }
}

}  // namespace gcs::control
