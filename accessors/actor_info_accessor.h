#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gcs/v1/actor.pb.h"
#include "subscription.h"

namespace gcs {

// What is left unset stays as it is.
struct ActorUpdate {
  // RESTARTING uses up a restart and clears the address.
  v1::ActorState state = v1::ACTOR_STATE_UNSPECIFIED;
  // ALIVE needs one with a live node or worker.
  std::optional<v1::Address> address{};
  // With RESTARTING or DEAD.
  v1::ActorDeathCause death_cause{};
  std::optional<std::string> payload{};
  Revision if_revision = 0;
};

struct KillOptions {
  // Treats the kill as a crash, so that the actor restarts if it may.
  bool allow_restart = false;
  std::string message{};
  Revision if_revision = 0;
};

struct CheckpointOptions {
  // ABORTED unless the actor has restarted this often, which fences an earlier incarnation.
  std::optional<uint64_t> if_num_restarts{};
  Revision if_revision = 0;
};

// An empty field matches every actor.
struct ActorFilter {
  std::string job_id{};
  std::string node_id{};
  v1::ActorState state = v1::ACTOR_STATE_UNSPECIFIED;
};

// Actors and their checkpoints.
//
//   DEPENDENCIES_UNREADY -> PENDING_CREATION -> ALIVE <-> RESTARTING;  any -> DEAD
//
// When an actor's worker or node dies, the server makes it RESTARTING if it has restarts left, and
// otherwise DEAD. When its owner dies, it is destroyed unless it is detached.
class ActorInfoAccessor {
 public:
  virtual ~ActorInfoAccessor() = default;

  // Adds an actor that the caller places and reports on. ALREADY_EXISTS for a known id, or for a
  // name that is taken in the namespace.
  virtual void AsyncRegister(v1::Actor actor, Callback<Revision> done) = 0;
  // Adds an actor that the server places on a node with a NodeHandler, starts, restarts and stops.
  // Leave its state and address unset. Completes when it is stored, as PENDING_CREATION.
  virtual void AsyncCreate(v1::Actor actor, Callback<Revision> done) = 0;

  // Runs `on_alive` once: when the actor is ALIVE, or with FAILED_PRECONDITION when it is DEAD.
  // That may take any time. End the subscription to give up.
  Subscription AsyncWaitUntilAlive(std::string actor_id, Callback<v1::Actor> on_alive);

  // FAILED_PRECONDITION for a move that the diagram lacks, if no restart is left, and for an actor
  // of AsyncCreate.
  virtual void AsyncUpdate(std::string actor_id, ActorUpdate update, Callback<Revision> done) = 0;
  // Destroys the actor, which frees its name.
  virtual void AsyncKill(std::string actor_id, KillOptions options, Callback<Revision> done) = 0;
  void AsyncKill(std::string actor_id, Callback<Revision> done) {
    AsyncKill(std::move(actor_id), {}, std::move(done));
  }
  virtual void AsyncGet(std::string actor_id, Callback<v1::Actor> done) = 0;
  virtual void AsyncGetByName(std::string name_space, std::string name,
                              Callback<v1::Actor> done) = 0;
  // Why an actor of AsyncCreate has no node. Nothing if it waits for none, or waits for its group.
  virtual void AsyncExplain(std::string /*actor_id*/, Callback<std::vector<v1::WaitReason>> done) {
    NotImplemented("AsyncExplain", done);
  }
  virtual void AsyncList(ActorFilter filter, PageOptions page, Callback<Page<v1::Actor>> done) = 0;

  // The actor need not exist yet.
  virtual Subscription AsyncSubscribe(std::string actor_id, SubscribeOptions options,
                                      ChangeCallback<v1::Actor> on_change, StatusCallback done) = 0;
  Subscription AsyncSubscribe(std::string actor_id, ChangeCallback<v1::Actor> on_change,
                              StatusCallback done) {
    return AsyncSubscribe(std::move(actor_id), {}, std::move(on_change), std::move(done));
  }
  virtual Subscription AsyncSubscribeAll(ActorFilter filter, SubscribeOptions options,
                                         ChangeCallback<v1::Actor> on_change,
                                         StatusCallback done) = 0;
  Subscription AsyncSubscribeAll(ActorFilter filter, ChangeCallback<v1::Actor> on_change,
                                 StatusCallback done) {
    return AsyncSubscribeAll(std::move(filter), {}, std::move(on_change), std::move(done));
  }
  Subscription AsyncSubscribeAll(ChangeCallback<v1::Actor> on_change, StatusCallback done) {
    return AsyncSubscribeAll({}, std::move(on_change), std::move(done));
  }
  // Cancels every subscription that this client made to the actor with AsyncSubscribe.
  virtual void AsyncUnsubscribe(std::string actor_id, StatusCallback done) = 0;

  // Yields the checkpoint's id. The actor's last `max_checkpoints` are kept.
  virtual void AsyncAddCheckpoint(std::string actor_id, std::string data, CheckpointOptions options,
                                  Callback<uint64_t> done) = 0;
  void AsyncAddCheckpoint(std::string actor_id, std::string data, Callback<uint64_t> done) {
    AsyncAddCheckpoint(std::move(actor_id), std::move(data), {}, std::move(done));
  }
  // Without an id, or with zero, the latest.
  virtual void AsyncGetCheckpoint(std::string actor_id, uint64_t checkpoint_id,
                                  Callback<v1::ActorCheckpoint> done) = 0;
  void AsyncGetCheckpoint(std::string actor_id, Callback<v1::ActorCheckpoint> done) {
    AsyncGetCheckpoint(std::move(actor_id), {}, std::move(done));
  }
  // Oldest first, without their data.
  virtual void AsyncListCheckpoints(std::string actor_id, PageOptions page,
                                    Callback<Page<v1::ActorCheckpoint>> done) = 0;
};

}  // namespace gcs
