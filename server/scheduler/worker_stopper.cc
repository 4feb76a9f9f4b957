#include "server/scheduler/worker_stopper.h"

#include "server/entities/common/checks.h"
#include "server/entities/workers/workers.h"
#include "server/schema/workers.h"

namespace gcs::control {
namespace {

constexpr absl::Duration kRepeatAfter = absl::Seconds(2);

bool MustStop(const v1::Actor& actor) {
  return actor.manager() == v1::ACTOR_MANAGER_SERVER &&
         (actor.state() == v1::ACTOR_STATE_DEAD || actor.kill_requested());
}

bool MayFinish(const v1::Actor& actor) {
  const v1::ActorDeathCause::Reason reason = actor.death_cause().reason();
  return actor.state() == v1::ACTOR_STATE_DEAD &&
         (reason == v1::ActorDeathCause::REASON_OUT_OF_SCOPE ||
          reason == v1::ActorDeathCause::REASON_REFERENCE_DELETED);
}

}  // namespace

WorkerStopper::WorkerStopper(const Environment& env, CommandSender& sender)
    : env_(env),
      sender_(sender),
      send_(env.loop, "stopping workers", std::bind_front(&WorkerStopper::SendDue, this)),
      later_(env.loop) {}

void WorkerStopper::Start() {
  started_ = true;
  send_.Wake();
}

void WorkerStopper::OnActor(const ActorEvent& change) {
  if (!change.after.HasIndexKeyStartingWith(state::IndexPrefix(kByNode))) return;
  const v1::Actor& actor = change.record();
  if (!MustStop(actor)) return;
  const v1::Actor& before = change.old_record();
  Order order{actor.runtime(), actor.address().node_id()};
  order.stop.set_worker_id(actor.address().worker_id());
  if (MustStop(before) || !Lives(order)) return;
  // The worker may not have its actor yet, so it is also stopped under no id.
  if (TraitsOf(actor.runtime()).stops_workers_by_actor_id &&
      before.state() != v1::ACTOR_STATE_ALIVE) {
    due_.emplace_back(order).stop.set_force(true);
  }
  *order.stop.mutable_actor() = actor;
  order.stop.set_force(!MayFinish(actor));
  due_.push_back(std::move(order));
  if (started_) {
    send_.Wake();
  } else if (due_.size() >= prune_at_) {
    // A standby collects orders for as long as the leader lives, which carries them out.
    std::erase_if(due_, [this](const Order& one) { return !Lives(one); });
    prune_at_ = 2 * due_.size() + 1;
  }
}

bool WorkerStopper::SendDue(TimeSlice& slice) {
  for (; !due_.empty() && slice.TakeStep(); due_.pop_front()) {
    const Order& order = due_.front();
    if (!Lives(order)) continue;
    Send(order);
    if (!order.stop.force()) ForceAfter(env_.options.actor_stop_grace, order);
  }
  return due_.empty();
}

void WorkerStopper::StopUnused(v1::NodeRuntime runtime, const v1::Address& worker) {
  Order order{runtime, worker.node_id()};
  order.stop.set_worker_id(worker.worker_id());
  order.stop.set_force(true);
  Send(order);
}

void WorkerStopper::Send(const Order& order) {
  auto on_answer = [this, order](const absl::StatusOr<v1::NodeCommandResult>& result) {
    if (result.ok() && !result->error().empty()) {
      later_.After(kRepeatAfter, [this, order] { Send(order); });
    } else if (result.ok() && result->worker_ended()) {
      env_.runner.Apply([&](Context& context) {
        EndWorkerIfLive(context, order.stop.worker_id(), v1::WORKER_EXIT_TYPE_INTENDED_SYSTEM_EXIT,
                        "the server had it stopped");
      });
    } else if (order.stop.force() && Lives(order)) {
      ForceAfter(kRepeatAfter, order);
    }
  };
  v1::NodeCommand command;
  *command.mutable_stop_worker() = order.stop;
  sender_.Send(order.runtime, order.node_id, std::move(command), guard_.Wrap(std::move(on_answer)));
}

void WorkerStopper::ForceAfter(absl::Duration delay, Order order) {
  order.stop.set_force(true);
  later_.After(delay, [this, order = std::move(order)] {
    if (Lives(order)) Send(order);
  });
}

bool WorkerStopper::Lives(const Order& order) const {
  return IsLive(env_.durable.Find(kWorkers, order.stop.worker_id()));
}

}  // namespace gcs::control
