#include "accessors/object_info_accessor.h"
#include "cli/commands/commands.h"

namespace gcs::cli {
namespace {

struct Arguments {
  std::string id;
  std::string node_id;
  LocationOptions location;
};

}  // namespace

void AddObjectCommands(App& app) {
  const Columns columns = {"object_id", "size", "node_ids"};
  Arguments& a = app.Make<Arguments>();
  Command objects = app.root().Add("objects", "Where objects are");
  app.AddList<v1::ObjectLocations>(objects, "list", "List objects", columns,
                                   [&](Accessors& store, auto page, auto done) {
                                     store.Objects().AsyncList(a.node_id, page, done);
                                   })
      .Optional("--node", "", app.ids().Any("nodes", a.node_id));
  app.AddGet<v1::ObjectLocations>(
         objects, "get", "Show an object's locations",
         [&](Accessors& store, auto done) { store.Objects().AsyncGetLocations(a.id, done); })
      .Required("id", "", app.ids().Known("objects", a.id));
  app.AddWatch<v1::ObjectLocations>(
         objects, "watch", "Follow one object, or all", columns,
         [&](Accessors& store, auto options, auto print, auto done) {
           return a.id.empty() ? store.Objects().AsyncSubscribeAll(options, print, done)
                               : store.Objects().AsyncSubscribe(a.id, options, print, done);
         })
      .Optional("id", "", app.ids().Any("objects", a.id));
  IfRevisionOption(app.AddWrite(objects, "add", "Add a location",
                                [&](Accessors& store, auto done) {
                                  store.Objects().AsyncAddLocation(a.id, a.node_id, a.location,
                                                                   done);
                                }),
                   a.location.if_revision)
      .Required("id", "", app.ids().Any("objects", a.id))
      .Required("--node", "", app.ids().Any("nodes", a.node_id))
      .Optional("--size", "In bytes", Into(a.location.size));
  IfRevisionOption(app.AddWrite<bool>(
                       objects, "remove", "Remove a location",
                       [&](Accessors& store, auto done) {
                         store.Objects().AsyncRemoveLocation(a.id, a.node_id,
                                                             a.location.if_revision, done);
                       },
                       "removed"),
                   a.location.if_revision)
      .Required("id", "", app.ids().Any("objects", a.id))
      .Required("--node", "", app.ids().Any("nodes", a.node_id));
}

}  // namespace gcs::cli
