#include "accessors/actor_info_accessor.h"
#include "cli/commands/commands.h"

namespace gcs::cli {
namespace {

struct Arguments {
  std::string id;
  v1::Actor actor;
  int64_t max_restarts = 0;
  std::optional<uint64_t> bundle;
  ActorFilter filter;
  ActorUpdate update;
  v1::Address address;
  KillOptions kill;
  std::optional<std::string> data;
  uint64_t checkpoint_id = 0;
};

Command AddressOptions(App& app, Command command, v1::Address& address) {
  return command
      .Optional("--node", "Where it runs", app.ids().Any("nodes", *address.mutable_node_id()))
      .Optional("--worker", "Where it runs",
                app.ids().Any("workers", *address.mutable_worker_id()));
}

Command NewActorOptions(App& app, Command command, Arguments& a) {
  return command.Required("id", "", IntoId(*a.actor.mutable_id()))
      .Optional("--name", "Unique in its namespace", Into(*a.actor.mutable_name()))
      .Optional("-n,--namespace", "", Into(*a.actor.mutable_namespace_()))
      .Optional("--class", "", Into(*a.actor.mutable_class_name()))
      .Optional("--job", "", app.ids().Any("jobs", *a.actor.mutable_job_id()))
      .Optional("--owner-node", "",
                app.ids().Any("nodes", *a.actor.mutable_owner()->mutable_node_id()))
      .Optional("--owner-worker", "",
                app.ids().Any("workers", *a.actor.mutable_owner()->mutable_worker_id()))
      .Flag("--detached", "It outlives its owner and job", [&] { a.actor.set_detached(true); })
      .Optional("--max-restarts", "-1 for no limit", Into(a.max_restarts));
}

void AddWrites(App& app, Command& actors, Arguments& a) {
  const auto add = [&](Accessors& store, auto done) {
    a.actor.set_max_restarts(a.max_restarts);
    a.actor.set_state(a.update.state);
    *a.actor.mutable_address() = a.address;
    store.Actors().AsyncRegister(a.actor, done);
  };
  AddressOptions(
      app,
      NewActorOptions(app, app.AddWrite(actors, "register", "Add an actor that you place", add), a),
      a.address)
      .Optional("--state", Choices<v1::ActorState>(), IntoEnum(a.update.state));
  const auto create = [&](Accessors& store, auto done) {
    a.actor.set_max_restarts(a.max_restarts);
    a.actor.set_payload(a.update.payload.value_or(""));
    if (a.bundle) a.actor.set_bundle_index(std::min<uint64_t>(*a.bundle, UINT32_MAX));
    store.Actors().AsyncCreate(a.actor, done);
  };
  PayloadOptions(
      NewActorOptions(app, app.AddWrite(actors, "create", "Have the server run an actor", create),
                      a),
      a.update.payload)
      .Repeated("--resource", "NAME=QUANTITY", IntoMap(*a.actor.mutable_required_resources()))
      .Repeated("--select", "LABEL=RULE, for its node", IntoMap(*a.actor.mutable_label_selector()))
      .Optional("--group", "Its placement group",
                app.ids().Any("groups", *a.actor.mutable_group_id()))
      .Optional("--bundle", "Its index in that group", IntoOptional(a.bundle));

  const auto update = [&](Accessors& store, auto done) {
    if (a.address.ByteSizeLong() > 0) a.update.address = a.address;
    store.Actors().AsyncUpdate(a.id, a.update, done);
  };
  IfRevisionOption(
      PayloadOptions(
          AddressOptions(app, app.AddWrite(actors, "update", "Change an actor", update), a.address),
          a.update.payload),
      a.update.if_revision)
      .Required("id", "", app.ids().Known("actors", a.id))
      .Optional("--state", Choices<v1::ActorState>(), IntoEnum(a.update.state))
      .Optional("--message", "Why it restarts or dies",
                Into(*a.update.death_cause.mutable_message()));
  IfRevisionOption(app.AddWrite(actors, "kill", "Destroy an actor",
                                [&](Accessors& store, auto done) {
                                  store.Actors().AsyncKill(a.id, a.kill, done);
                                }),
                   a.kill.if_revision)
      .Required("id", "", app.ids().Known("actors", a.id))
      .Flag("--allow-restart", "Treat it as a crash", [&] { a.kill.allow_restart = true; })
      .Optional("--message", "Why", Into(a.kill.message));
}

void AddCheckpoints(App& app, Command& actors, Arguments& a) {
  Command checkpoints = actors.Add("checkpoints", "An actor's saved states");
  app.AddList<v1::ActorCheckpoint>(checkpoints, "list", "List them, oldest first",
                                   {"id", "data_size", "num_restarts", {"time_ms", "AGE"}},
                                   [&](Accessors& store, auto page, auto done) {
                                     store.Actors().AsyncListCheckpoints(a.id, page, done);
                                   })
      .Required("actor", "", app.ids().Known("actors", a.id));
  app.Add(checkpoints, "get", "Print one's data, with nothing added",
          [&](Accessors& store) {
            GCS_ASSIGN_OR_RETURN(const auto checkpoint, Await<v1::ActorCheckpoint>([&](auto done) {
                                   store.Actors().AsyncGetCheckpoint(a.id, a.checkpoint_id, done);
                                 }));
            app.output().PrintContent(checkpoint, checkpoint.data());
            return absl::OkStatus();
          })
      .Required("actor", "", app.ids().Known("actors", a.id))
      .Optional("id", "Default: the latest", Into(a.checkpoint_id));
  app.AddWrite(
         checkpoints, "add", "Add one",
         [&](Accessors& store, auto done) {
           store.Actors().AsyncAddCheckpoint(a.id, *std::move(a.data), done);
         },
         "id")
      .Required("actor", "", app.ids().Known("actors", a.id))
      .Required("--file", "Its data, or - for standard input", IntoContent(a.data));
}

}  // namespace

void AddActorCommands(App& app) {
  const Columns columns = {"id",
                           "state",
                           "name",
                           {"class_name", "CLASS"},
                           "address.node_id",
                           {"num_restarts", "RESTARTS"},
                           {"register_time_ms", "AGE"},
                           "death_cause.reason"};
  Arguments& a = app.Make<Arguments>();
  Command actors = app.root().Add("actors", "Actors and their checkpoints");
  app.FilterOptions(app.AddList<v1::Actor>(actors, "list", "List actors", columns,
                                           [&](Accessors& store, auto page, auto done) {
                                             store.Actors().AsyncList(a.filter, page, done);
                                           }),
                    a.filter);
  app.AddGet<v1::Actor>(actors, "get", "Show an actor",
                        [&](Accessors& store, auto done) { store.Actors().AsyncGet(a.id, done); })
      .Required("id", "", app.ids().Known("actors", a.id));
  app.AddGet<v1::Actor>(actors, "get-by-name", "Show the actor that holds a name",
                        [&](Accessors& store, auto done) {
                          store.Actors().AsyncGetByName(a.actor.namespace_(), a.actor.name(), done);
                        })
      .Required("name", "", Into(*a.actor.mutable_name()))
      .Optional("-n,--namespace", "", Into(*a.actor.mutable_namespace_()));
  const auto watch = [&](Accessors& store, auto options, auto print, auto done) {
    return a.id.empty() ? store.Actors().AsyncSubscribeAll(a.filter, options, print, done)
                        : store.Actors().AsyncSubscribe(a.id, options, print, done);
  };
  app.FilterOptions(app.AddWatch<v1::Actor>(actors, "watch", "Follow one actor, or all that match",
                                            columns, watch),
                    a.filter)
      .Optional("id", "", app.ids().Any("actors", a.id));
  AddWrites(app, actors, a);
  AddCheckpoints(app, actors, a);
}

}  // namespace gcs::cli
