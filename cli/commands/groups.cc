#include "absl/strings/str_split.h"
#include "accessors/placement_group_info_accessor.h"
#include "cli/app.h"
#include "cli/commands/commands.h"

namespace gcs::cli {
namespace {

using Group = v1::PlacementGroup;

struct Arguments {
  Group group;
  v1::PlacementStrategy strategy = v1::PLACEMENT_STRATEGY_PACK;
  google::protobuf::Map<std::string, std::string> selector;
  PlacementGroupFilter filter;
  Revision if_revision = 0;
};

Command::Parser IntoBundle(Group& group) {
  return [&group](const std::string& text) {
    const Command::Parser add = IntoMap(*group.add_bundles()->mutable_resources());
    for (const absl::string_view pair : absl::StrSplit(text, ',')) {
      GCS_RETURN_IF_ERROR(add(std::string(pair)));
    }
    return absl::OkStatus();
  };
}

void AddWrites(App& app, Command& groups, Arguments& a) {
  const auto create = [&](Accessors& store, auto done) {
    a.group.set_strategy(a.strategy);
    for (auto& bundle : *a.group.mutable_bundles()) *bundle.mutable_label_selector() = a.selector;
    store.PlacementGroups().AsyncCreate(a.group, done);
  };
  app.AddWrite(groups, "create", "Have the server place a group", create)
      .Required("id", "", IntoId(*a.group.mutable_id()))
      .Repeated("--bundle", "Its resources, as in CPU=2,GPU=1", IntoBundle(a.group))
      .Optional("--strategy", Choices<v1::PlacementStrategy>(), IntoEnum(a.strategy))
      .Repeated("--select", "LABEL=RULE, for every bundle's node", IntoMap(a.selector))
      .Optional("--name", "Unique in its namespace", Into(*a.group.mutable_name()))
      .Optional("-n,--namespace", "", Into(*a.group.mutable_namespace_()))
      .Optional("--job", "", app.ids().Any("jobs", *a.group.mutable_job_id()))
      .Flag("--detached", "It outlives its job", [&] { a.group.set_detached(true); });

  const auto remove = [&](Accessors& store, auto done) {
    store.PlacementGroups().AsyncRemove(a.group.id(), a.if_revision, done);
  };
  IfRevisionOption(app.AddWrite(groups, "remove", "Free a group and end its actors", remove),
                   a.if_revision)
      .Required("id", "", app.ids().Known("groups", *a.group.mutable_id()));
}

}  // namespace

void AddGroupCommands(App& app) {
  const Columns columns = {
      "id", "state", "name", "namespace", "strategy", {"create_time_ms", "AGE"}, "obstacle"};
  Arguments& a = app.Make<Arguments>();
  Command groups = app.root().Add("groups", "Placement groups");

  app.FilterOptions(app.AddList<Group>(groups, "list", "List groups", columns,
                                       [&](Accessors& store, auto page, auto done) {
                                         store.PlacementGroups().AsyncList(a.filter, page, done);
                                       }),
                    a.filter);
  app.AddGet<Group>(
         groups, "get", "Show a group",
         [&](Accessors& store, auto done) { store.PlacementGroups().AsyncGet(a.group.id(), done); })
      .Required("id", "", app.ids().Known("groups", *a.group.mutable_id()));
  app.AddGet<Group>(groups, "get-by-name", "Show the group that holds a name",
                    [&](Accessors& store, auto done) {
                      store.PlacementGroups().AsyncGetByName(a.group.namespace_(), a.group.name(),
                                                             done);
                    })
      .Required("name", "", Into(*a.group.mutable_name()))
      .Optional("-n,--namespace", "", Into(*a.group.mutable_namespace_()));

  const auto watch = [&](Accessors& store, auto options, auto print, auto done) {
    PlacementGroupInfoAccessor& accessor = store.PlacementGroups();
    return a.group.id().empty() ? accessor.AsyncSubscribeAll(a.filter, options, print, done)
                                : accessor.AsyncSubscribe(a.group.id(), options, print, done);
  };
  app.FilterOptions(app.AddWatch<Group>(groups, "watch", "Follow one group, or all that match",
                                        columns, watch),
                    a.filter)
      .Optional("id", "", app.ids().Any("groups", *a.group.mutable_id()));

  AddWrites(app, groups, a);
}

}  // namespace gcs::cli
