#include "server/engine/world.h"

#include "server/engine/runtime.h"

namespace gcs::control {

void World::ForEach(const state::Selector& selector,
                    absl::FunctionRef<void(const state::Row&)> visit) const {
  durable.view(*selector.table)
      .Scan(selector, "", [&](const state::Row& row, absl::string_view /*position*/) {
        if (selector.Matches(row)) visit(row);
        return true;
      });
}

void World::WhenStored(Work work) {
  if (durable.applied() > durable.durable()) {
    durable.WhenDurable(durable.applied(), std::move(work));
  } else {
    work();
  }
}

bool World::Reaches(v1::NodeRuntime runtime, const std::string& node_id) const {
  return runtimes[runtime] != nullptr && runtimes[runtime]->Reaches(node_id);
}

void World::Send(v1::NodeRuntime runtime, const std::string& node_id, v1::NodeCommand command,
                 Runtime::Done done) {
  Work send = [this, runtime, node_id, command = std::move(command),
               done = std::move(done)]() mutable {
    if (runtimes[runtime] == nullptr) return;
    runtimes[runtime]->Send(node_id, std::move(command), std::move(done));
  };
  WhenStored([this, send = std::move(send)]() mutable {
    held_commands.push_back(std::move(send));
    SendHeldCommands();
  });
}

void World::SendHeldCommands() {
  while (!held_commands.empty() && HoldsLease()) {
    Work send = std::move(held_commands.front());
    held_commands.pop_front();
    send();
  }
}

}  // namespace gcs::control
