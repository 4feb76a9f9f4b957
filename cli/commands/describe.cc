#include <cstring>

#include "accessors/actor_info_accessor.h"
#include "accessors/job_info_accessor.h"
#include "accessors/node_info_accessor.h"
#include "accessors/placement_group_info_accessor.h"
#include "accessors/task_info_accessor.h"
#include "accessors/worker_info_accessor.h"
#include "cli/commands/commands.h"
#include "cli/commands/remote_source.h"
#include "explain/explanations.h"

namespace gcs::cli {
namespace {

template <typename Record>
absl::Status Print(const App& app, Accessors& store, const absl::StatusOr<Record>& record) {
  if (!record.ok()) return record.status();
  RemoteSource source(store, app.output().now());
  GCS_ASSIGN_OR_RETURN(const auto lines, explain::Explain(source, *record));
  app.output().PrintExplained(*record, lines);
  return absl::OkStatus();
}

// An actor or a group, by its id or else its name.
template <typename Record, typename Accessor>
absl::StatusOr<Record> FindNamed(Accessor& accessor, const std::string& id_or_name) {
  auto record = Await<Record>([&](auto done) { accessor.AsyncGet(id_or_name, done); });
  if (!absl::IsNotFound(record.status())) return record;
  GCS_ASSIGN_OR_RETURN(auto all, AwaitAll<Record>([&](auto page, auto done) {
                         accessor.AsyncList({}, page, done);
                       }));
  std::erase_if(all, [&](const Record& one) { return one.name() != id_or_name; });
  if (all.empty()) return record;
  // A name passes on, so it is the latest holder that is meant.
  const Record& latest = *std::ranges::max_element(all, {}, &Record::revision);
  const auto is_elsewhere = [&](const Record& one) {
    return one.namespace_() != latest.namespace_();
  };
  if (std::ranges::none_of(all, is_elsewhere)) return latest;
  return Invalid("that name is in several namespaces; `list --where name=NAME` has the ids");
}

absl::Status DescribeTask(const App& app, Accessors& store, const std::string& id) {
  const auto task = Await<v1::Task>([&](auto done) { store.Tasks().AsyncGet(id, done); });
  if (!absl::IsNotFound(task.status())) return Print(app, store, task);
  const auto list = [&](auto page, auto done) {
    store.Tasks().AsyncListEvents({.task_id = id}, page, done);
  };
  GCS_ASSIGN_OR_RETURN(const auto attempts, (AwaitAll<v1::TaskEvents, TaskEventsPage>(list)));
  return attempts.empty() ? task.status() : Print<v1::TaskEvents>(app, store, attempts.back());
}

absl::Status DescribeJob(const App& app, Accessors& store, const std::string& id) {
  GCS_ASSIGN_OR_RETURN(const v1::Job job,
                       Await<v1::Job>([&](auto done) { store.Jobs().AsyncGet(id, done); }));
  RemoteSource source(store, app.output().now());
  GCS_ASSIGN_OR_RETURN(std::vector<std::string> lines, explain::Explain(source, job));
  GCS_ASSIGN_OR_RETURN(const auto summary, explain::JobSummary::Of(source, job));
  std::ranges::move(summary.Lines(), std::back_inserter(lines));
  app.output().PrintExplained(job, lines, summary.ToJson().dump());
  return absl::OkStatus();
}

}  // namespace

void AddDescribeCommands(App& app) {
  std::string& id = app.Make<std::string>();
  const char* help = "Explain a state, such as why something is pending or dead";
  // In both orders, as in `actors describe` and `describe actor`.
  Command verb = app.root().Add("describe", help);
  const auto add = [&](const char* table, const char* argument, const App::Action& describe) {
    Command group = app.root().Find(table);
    const std::string noun(table, std::strlen(table) - 1);
    for (Command command :
         {app.Add(group, "describe", help, describe),
          app.Add(verb, noun, absl::StrCat("As `", table, " describe`"), describe)}) {
      command.Required("id", argument, app.ids().Known(table, id));
    }
  };
  add("actors", "Or its name", [&](Accessors& store) {
    return Print(app, store, FindNamed<v1::Actor>(store.Actors(), id));
  });
  add("groups", "Or its name", [&](Accessors& store) {
    return Print(app, store, FindNamed<v1::PlacementGroup>(store.PlacementGroups(), id));
  });
  add("nodes", "", [&](Accessors& store) {
    return Print(app, store, Await<v1::Node>([&](auto done) { store.Nodes().AsyncGet(id, done); }));
  });
  add("jobs", "", [&](Accessors& store) { return DescribeJob(app, store, id); });
  add("workers", "", [&](Accessors& store) {
    return Print(app, store,
                 Await<v1::Worker>([&](auto done) { store.Workers().AsyncGet(id, done); }));
  });
  add("tasks", "", [&](Accessors& store) { return DescribeTask(app, store, id); });
}

}  // namespace gcs::cli
