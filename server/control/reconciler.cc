#include "server/control/reconciler.h"

#include "server/control/actor_table.h"
#include "server/control/checks.h"
#include "server/control/group_life.h"
#include "server/control/nodes.h"
#include "server/control/runtime.h"

namespace gcs::control {
namespace {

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
  const std::string prefix = OpenLeaseKey(node_id, "");
  world.ForEach({&kOpenLeases, prefix}, [&](const state::Row& row) {
    inventory.add_abandoned_lease_ids(std::string(row.key().substr(prefix.size())));
  });
  return inventory;
}

}  // namespace

std::string OpenLeaseKey(absl::string_view node_id, absl::string_view lease_id) {
  return absl::StrCat(Delimited(node_id), lease_id);
}

void Reconciler::Start() {
  std::vector<v1::Node> nodes;
  world_.ForEach({&kNodes}, [&](const state::Row& row) { nodes.push_back(kNodes.Decode(row)); });
  for (const v1::Node& node : nodes) {
    if (node.state() == v1::NODE_STATE_ALIVE) {
      Reconcile(node.id(), node.runtime());
    } else {
      ForgetLeases(node.id());
    }
  }
}

void Reconciler::Reconcile(const std::string& node_id, v1::NodeRuntime runtime) {
  unsettled_.insert(node_id);
  v1::NodeCommand command;
  *command.mutable_reconcile() = Inventory(world_, node_id);
  world_.Send(runtime, node_id, std::move(command),
              lifeline_.Guard([this, node_id](const auto& /*result*/) {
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
