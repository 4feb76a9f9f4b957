#include "accessors/node_info_accessor.h"
#include "cli/commands/commands.h"

namespace gcs::cli {
namespace {

struct Arguments {
  std::string id;
  v1::Node node;
  absl::Duration timeout;
  NodeFilter filter;
  EndOptions end;
  v1::NodeDrain::Reason drain_reason = v1::NodeDrain::REASON_UNSPECIFIED;
  MapUpdate<Labels> labels;
  MapUpdate<Resources> resources;
};

void AddWrites(App& app, Command& nodes, Arguments& a) {
  app.AddWrite(nodes, "register", "Register a node, which dies unless it gets heartbeats",
               [&](Accessors& store, Callback<Revision> done) {
                 a.node.set_timeout_ms(absl::ToInt64Milliseconds(a.timeout));
                 store.Nodes().AsyncRegister(
                     a.node, [done](const absl::StatusOr<Registration>& made) {
                       done(made.ok() ? absl::StatusOr<Revision>(made->revision) : made.status());
                     });
               })
      .Required("id", "", IntoId(*a.node.mutable_id()))
      .Optional("--name", "", Into(*a.node.mutable_name()))
      .Optional("--namespace", "", Into(*a.node.mutable_namespace_()))
      .Optional("--host", "", Into(*a.node.mutable_host()))
      .Repeated("--label", "KEY=VALUE", IntoMap(*a.node.mutable_labels()))
      .Repeated("--resource", "NAME=QUANTITY", IntoMap(*a.node.mutable_total_resources()))
      .Optional("--node-timeout", "The silence after which it is dead", Into(a.timeout));
  app.AddPlain(nodes, "heartbeat", "Send one heartbeat for a node",
               [&](Accessors& store, auto done) { store.Nodes().AsyncHeartbeat(a.id, done); })
      .Required("id", "", app.ids().Known("nodes", a.id));
  IfRevisionOption(app.AddWrite(nodes, "unregister", "Declare a node dead",
                                [&](Accessors& store, auto done) {
                                  store.Nodes().AsyncUnregister(a.id, a.end, done);
                                }),
                   a.end.if_revision)
      .Required("id", "", app.ids().Known("nodes", a.id))
      .Optional("--message", "Why", Into(a.end.message));
  const auto drain = [&](Accessors& store, auto done) {
    v1::NodeDrain how;
    how.set_reason(a.drain_reason);
    how.set_message(a.end.message);
    store.Nodes().AsyncDrain(a.id, how, a.end.if_revision, done);
  };
  IfRevisionOption(
      app.AddWrite(nodes, "drain", "Give a node no new tasks, actors or bundles", drain),
      a.end.if_revision)
      .Required("id", "", app.ids().Known("nodes", a.id))
      .Optional("--reason", Choices<v1::NodeDrain::Reason>(), IntoEnum(a.drain_reason))
      .Optional("--message", "Why", Into(a.end.message));
  IfRevisionOption(app.AddWrite(nodes, "undrain", "Take a drain back",
                                [&](Accessors& store, auto done) {
                                  store.Nodes().AsyncUndrain(a.id, a.end.if_revision, done);
                                }),
                   a.end.if_revision)
      .Required("id", "", app.ids().Known("nodes", a.id));
  IfRevisionOption(app.AddWrite(nodes, "label", "Set and remove labels",
                                [&](Accessors& store, auto done) {
                                  store.Nodes().AsyncUpdateLabels(a.id, a.labels, done);
                                }),
                   a.labels.if_revision)
      .Required("id", "", app.ids().Known("nodes", a.id))
      .Repeated("--set", "KEY=VALUE", IntoMap(a.labels.set))
      .Repeated("--remove", "KEY", IntoList(a.labels.remove));
}

void AddResources(App& app, Command& nodes, Arguments& a) {
  const Columns columns = {"node_id", "total", "available", {"report_time_ms", "REPORTED"}};
  Command resources = nodes.Add("resources", "Total and available resources");
  app.AddList<v1::NodeResources>(
      resources, "list", "List those of the live nodes", columns,
      [](Accessors& store, auto page, auto done) { store.Nodes().AsyncListResources(page, done); });
  app.AddGet<v1::NodeResources>(
         resources, "get", "Show those of one node",
         [&](Accessors& store, auto done) { store.Nodes().AsyncGetResources(a.id, done); })
      .Required("id", "", app.ids().Known("nodes", a.id));
  app.AddWatch<v1::NodeResources>(resources, "watch", "Follow those of all nodes", columns,
                                  [](Accessors& store, auto options, auto print, auto done) {
                                    return store.Nodes().AsyncSubscribeResources(options, print,
                                                                                 done);
                                  });
  IfRevisionOption(app.AddWrite(resources, "update", "Set and remove total resources",
                                [&](Accessors& store, auto done) {
                                  store.Nodes().AsyncUpdateResources(a.id, a.resources, done);
                                }),
                   a.resources.if_revision)
      .Required("id", "", app.ids().Known("nodes", a.id))
      .Repeated("--set", "NAME=QUANTITY", IntoMap(a.resources.set))
      .Repeated("--remove", "NAME", IntoList(a.resources.remove));
  app.AddPlain(resources, "report", "Replace the available resources",
               [&](Accessors& store, auto done) {
                 store.Nodes().AsyncReportResources(a.id, a.resources.set, done);
               })
      .Required("id", "", app.ids().Known("nodes", a.id))
      .Repeated("--available", "NAME=QUANTITY", IntoMap(a.resources.set));
}

}  // namespace

void AddNodeCommands(App& app) {
  const Columns columns = {
      "id",     "state", "name", "host", {"start_time_ms", "AGE"}, {"total_resources", "RESOURCES"},
      "labels", "drain"};
  Arguments& a = app.Make<Arguments>();
  Command nodes = app.root().Add("nodes", "Nodes and their resources");
  app.AddList<v1::Node>(nodes, "list", "List nodes", columns,
                        [&](Accessors& store, auto page, auto done) {
                          store.Nodes().AsyncList(a.filter, page, done);
                        })
      .Optional("--state", Choices<v1::NodeState>(), IntoEnum(a.filter.state))
      .Repeated("--label", "KEY=VALUE", IntoMap(a.filter.labels));
  app.AddGet<v1::Node>(nodes, "get", "Show a node",
                       [&](Accessors& store, auto done) { store.Nodes().AsyncGet(a.id, done); })
      .Required("id", "", app.ids().Known("nodes", a.id));
  app.AddWatch<v1::Node>(nodes, "watch", "Follow one node, or all", columns,
                         [&](Accessors& store, auto options, auto print, auto done) {
                           return a.id.empty()
                                      ? store.Nodes().AsyncSubscribeAll(options, print, done)
                                      : store.Nodes().AsyncSubscribe(a.id, options, print, done);
                         })
      .Optional("id", "", app.ids().Any("nodes", a.id));
  AddWrites(app, nodes, a);
  AddResources(app, nodes, a);
}

}  // namespace gcs::cli
