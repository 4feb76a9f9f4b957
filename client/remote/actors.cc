#include "accessors/actor_info_accessor.h"
#include "client/remote/filter.h"
#include "client/remote/remote.h"

namespace gcs::client {
namespace {

std::string Topic(const std::string& actor_id) { return "actors/" + actor_id; }

class RemoteActors final : public ActorInfoAccessor {
 public:
  explicit RemoteActors(Stub stub) : stub_(std::move(stub)) {}

  void AsyncRegister(v1::Actor actor, Callback<Revision> done) override {
    v1::RegisterActorRequest request;
    *request.mutable_actor() = std::move(actor);
    stub_.Write<v1::RegisterActorReply>(request, std::move(done));
  }

  void AsyncCreate(v1::Actor actor, Callback<Revision> done) override {
    v1::CreateActorRequest request;
    *request.mutable_actor() = std::move(actor);
    stub_.Write<v1::CreateActorReply>(request, std::move(done));
  }

  void AsyncUpdate(std::string actor_id, ActorUpdate update, Callback<Revision> done) override {
    v1::UpdateActorRequest request;
    request.set_actor_id(std::move(actor_id));
    request.set_state(update.state);
    if (update.address) *request.mutable_address() = *std::move(update.address);
    *request.mutable_death_cause() = std::move(update.death_cause);
    if (update.payload) request.set_payload(*std::move(update.payload));
    request.set_if_revision(update.if_revision);
    stub_.Write<v1::UpdateActorReply>(request, std::move(done));
  }

  void AsyncKill(std::string actor_id, KillOptions options, Callback<Revision> done) override {
    v1::KillActorRequest request;
    request.set_actor_id(std::move(actor_id));
    request.set_allow_restart(options.allow_restart);
    request.set_message(std::move(options.message));
    request.set_if_revision(options.if_revision);
    stub_.Write<v1::KillActorReply>(request, std::move(done));
  }

  void AsyncGet(std::string actor_id, Callback<v1::Actor> done) override {
    v1::GetActorRequest request;
    request.set_actor_id(std::move(actor_id));
    stub_.Get(request, &v1::GetActorReply::mutable_actor, std::move(done));
  }

  void AsyncGetByName(std::string name_space, std::string name, Callback<v1::Actor> done) override {
    v1::GetActorByNameRequest request;
    request.set_namespace_(std::move(name_space));
    request.set_name(std::move(name));
    stub_.Get(request, &v1::GetActorByNameReply::mutable_actor, std::move(done));
  }

  void AsyncExplain(std::string actor_id, Callback<std::vector<v1::WaitReason>> done) override {
    v1::ExplainActorRequest request;
    request.set_actor_id(std::move(actor_id));
    stub_.Send<v1::ExplainActorReply>(request, std::move(done), [](auto& reply) {
      return Stub::ToVector(*reply.mutable_reasons());
    });
  }

  void AsyncList(ActorFilter filter, PageOptions page, Callback<Page<v1::Actor>> done) override {
    v1::ListActorsRequest request;
    SetFilter(std::move(filter), *request.mutable_filter());
    stub_.List(std::move(request), std::move(page), &v1::ListActorsReply::mutable_actors,
               std::move(done));
  }

  Subscription AsyncSubscribe(std::string actor_id, SubscribeOptions options,
                              ChangeCallback<v1::Actor> on_change, StatusCallback done) override {
    if (actor_id.empty()) return stub_.RefuseEmptyId("actor", std::move(done));
    v1::WatchActorsRequest request;
    request.set_actor_id(actor_id);
    return stub_.Subscribe(std::move(request), std::move(options), std::move(on_change),
                           std::move(done), Topic(actor_id));
  }

  Subscription AsyncSubscribeAll(ActorFilter filter, SubscribeOptions options,
                                 ChangeCallback<v1::Actor> on_change,
                                 StatusCallback done) override {
    v1::WatchActorsRequest request;
    SetFilter(std::move(filter), *request.mutable_filter());
    return stub_.Subscribe(std::move(request), std::move(options), std::move(on_change),
                           std::move(done));
  }

  void AsyncUnsubscribe(std::string actor_id, StatusCallback done) override {
    stub_.engine().CancelTopic(Topic(actor_id), std::move(done));
  }

  void AsyncAddCheckpoint(std::string actor_id, std::string data, CheckpointOptions options,
                          Callback<uint64_t> done) override {
    v1::AddActorCheckpointRequest request;
    request.set_actor_id(std::move(actor_id));
    request.set_data(std::move(data));
    if (options.if_num_restarts) request.set_if_num_restarts(*options.if_num_restarts);
    request.set_if_revision(options.if_revision);
    stub_.Send<v1::AddActorCheckpointReply>(request, std::move(done),
                                            &v1::AddActorCheckpointReply::checkpoint_id);
  }

  void AsyncGetCheckpoint(std::string actor_id, uint64_t checkpoint_id,
                          Callback<v1::ActorCheckpoint> done) override {
    v1::GetActorCheckpointRequest request;
    request.set_actor_id(std::move(actor_id));
    request.set_checkpoint_id(checkpoint_id);
    stub_.Get(request, &v1::GetActorCheckpointReply::mutable_checkpoint, std::move(done));
  }

  void AsyncListCheckpoints(std::string actor_id, PageOptions page,
                            Callback<Page<v1::ActorCheckpoint>> done) override {
    v1::ListActorCheckpointsRequest request;
    request.set_actor_id(std::move(actor_id));
    stub_.List(std::move(request), std::move(page),
               &v1::ListActorCheckpointsReply::mutable_checkpoints, std::move(done));
  }

 private:
  const Stub stub_;
};

}  // namespace

std::shared_ptr<ActorInfoAccessor> MakeActors(const Stub& stub) {
  return std::make_shared<RemoteActors>(stub);
}

}  // namespace gcs::client
