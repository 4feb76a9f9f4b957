#include "server/control/worker_stopper.h"

#include "server/control/actor_table.h"
#include "server/control/checks.h"
#include "server/control/runtime.h"
#include "server/control/workers.h"

namespace gcs::control {

WorkerStopper::WorkerStopper(World& world)
    : world_(world), stop_(world.loop, [this] { StopDue(); }) {
  world.durable.ObserveDurable(kActors, [this](const state::Change& change) { OnActor(change); });
  world.durable.ObserveDurable(kWorkers, [this](const state::Change& change) {
    if (!IsLive(change.after)) grace_.erase(std::string(change.key()));
  });
}

void WorkerStopper::OnActor(const state::Change& change) {
  const std::string has_worker = state::TermPrefix(kByWorker);
  if (!change.after ||
      !(change.before ? change.before : change.after).HasTermStartingWith(has_worker)) {
    return;
  }
  v1::Actor actor = kActors.Decode(change.after);
  if (actor.manager() != v1::ACTOR_MANAGER_SERVER) return;
  const v1::Actor before = change.before ? kActors.Decode(change.before) : v1::Actor();
  bool force = true;
  if (actor.state() == v1::ACTOR_STATE_DEAD) {
    // One that was dead before this server started is left to the Reconciler.
    if (!change.before || before.state() == v1::ACTOR_STATE_DEAD) return;
    const v1::ActorDeathCause::Reason reason = actor.death_cause().reason();
    force = reason != v1::ActorDeathCause::REASON_OUT_OF_SCOPE &&
            reason != v1::ActorDeathCause::REASON_REFERENCE_DELETED;
  } else if (!actor.kill_requested() || before.kill_requested()) {
    return;
  }
  due_.emplace_back(std::move(actor), force);
  if (started_) stop_.FireSoon();
}

void WorkerStopper::Start() {
  started_ = true;
  stop_.FireSoon();
}

void WorkerStopper::StopDue() {
  for (const auto& [actor, force] : std::exchange(due_, {})) Stop(actor, force);
}

void WorkerStopper::Stop(const v1::Actor& actor, bool force) {
  const std::string& worker_id = actor.address().worker_id();
  if (!IsLive(world_.Find(kWorkers, worker_id))) return;
  v1::NodeCommand command;
  v1::StopWorker& stop = *command.mutable_stop_worker();
  stop.set_worker_id(worker_id);
  *stop.mutable_actor() = actor;
  stop.set_force(force);
  Send(actor.runtime(), actor.address().node_id(), std::move(command));
  if (force) return;
  grace_.try_emplace(worker_id, world_.loop, [this, actor] { Stop(actor, /*force=*/true); })
      .first->second.FireWithin(world_.options.actor_stop_grace);
}

void WorkerStopper::StopUnused(v1::NodeRuntime runtime, const v1::Address& worker) {
  v1::NodeCommand command;
  command.mutable_stop_worker()->set_worker_id(worker.worker_id());
  command.mutable_stop_worker()->set_force(true);
  Send(runtime, worker.node_id(), std::move(command));
}

void WorkerStopper::Send(v1::NodeRuntime runtime, const std::string& node_id,
                         v1::NodeCommand command) {
  auto record_end = [this, worker_id = command.stop_worker().worker_id()](
                        const absl::StatusOr<v1::NodeCommandResult>& result) {
    if (!result.ok() || !result->worker_ended()) return;
    Context context(world_);
    EndWorkerIfLive(context, worker_id, v1::WORKER_EXIT_TYPE_INTENDED_SYSTEM_EXIT,
                    "the server had it stopped");
    context.Commit();
  };
  world_.Send(runtime, node_id, std::move(command), lifeline_.Guard(std::move(record_end)));
}

}  // namespace gcs::control
