#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "accessors/task_info_accessor.h"
#include "base/bytes.h"
#include "base/quantities.h"
#include "cli/commands/commands.h"
#include "explain/job_summary.h"

namespace gcs::cli {
namespace {

struct Arguments {
  std::string id;
  std::vector<std::string> ids;
  v1::Task task;
  TaskFilter filter;
  TaskUpdate update;
  absl::Duration term = absl::Seconds(10);
  uint64_t attempt = 0;
  TaskEventsFilter events;
  std::string detail;
};

template <typename Record>
std::string Waited(const Record& task, absl::Time now) {
  return FormatSpan(explain::Timing::Of(task, now).waited);
}

template <typename Record>
std::string Ran(const Record& task, absl::Time now) {
  const absl::Duration ran = explain::Timing::Of(task, now).ran;
  return ran == absl::ZeroDuration() ? "" : FormatSpan(ran);
}

std::string AgeOf(const v1::TaskEvents& attempt, absl::Time now) {
  if (attempt.events().empty()) return "";
  return FormatAge(now - absl::FromUnixNanos(attempt.events(0).time_ns()));
}

void AddWrites(App& app, Command& tasks, Arguments& a) {
  const auto add = [&](Accessors& store, auto done) {
    a.task.set_payload(a.update.payload.value_or(""));
    store.Tasks().AsyncAdd(a.task, done);
  };
  PayloadOptions(app.AddWrite(tasks, "add", "Add a task", add), a.update.payload)
      .Required("id", "", IntoId(*a.task.mutable_id()))
      .Optional("--name", "", Into(*a.task.mutable_name()))
      .Optional("--job", "", app.ids().Any("jobs", *a.task.mutable_job_id()))
      .Optional("--namespace", "", Into(*a.task.mutable_namespace_()))
      .Optional("--queue", "", Into(*a.task.mutable_queue()))
      .Optional("--priority", "The highest is claimed first. Default: 0",
                [&](const std::string& text) {
                  int32_t priority = 0;
                  if (!absl::SimpleAtoi(text, &priority))
                    return Invalid("use a whole number of 32 bits");
                  a.task.set_priority(priority);
                  return absl::OkStatus();
                })
      .Optional("--max-expired-leases", "Past this it fails. Default: 10, once it is claimed",
                [&](const std::string& text) {
                  uint32_t most = 0;
                  if (!absl::SimpleAtoi(text, &most)) return Invalid("use a whole number from 0");
                  a.task.set_max_expired_leases(most);
                  return absl::OkStatus();
                });
  const auto update = [&](Accessors& store, auto done) {
    store.Tasks().AsyncUpdate(a.id, a.update, done);
  };
  IfRevisionOption(
      PayloadOptions(app.AddWrite(tasks, "update", "Change a task", update), a.update.payload),
      a.update.if_revision)
      .Required("id", "", app.ids().Known("tasks", a.id))
      .Optional("--state", Choices<v1::TaskState>(), IntoEnum(a.update.state))
      .Optional("--token", "Of its lease", Into(a.update.lease_token))
      .Optional("--node", "Where it runs without a lease", app.ids().Any("nodes", a.update.node_id))
      .Optional("--result", "", IntoOptional(a.update.result))
      .Optional("--error", "", IntoOptional(a.update.error));
  app.AddWrite(
         tasks, "del", "Delete tasks",
         [&](Accessors& store, auto done) { store.Tasks().AsyncDelete(a.ids, done); }, "deleted")
      .Repeated("ids", "", app.ids().Any("tasks", a.ids));
  IfRevisionOption(app.AddWrite(tasks, "reconstruct", "Start a task's next attempt",
                                [&](Accessors& store, auto done) {
                                  store.Tasks().AttemptTaskReconstruction(
                                      a.id, a.attempt, a.update.if_revision, done);
                                }),
                   a.update.if_revision)
      .Required("id", "", app.ids().Known("tasks", a.id))
      .Required("attempt", "One more than the task's", Into(a.attempt));
}

void AddClaim(App& app, Command& tasks) {
  ClaimOptions& options = app.Make<ClaimOptions>();
  options.wait = absl::ZeroDuration();
  const auto claim = [&](Accessors& store) {
    GCS_ASSIGN_OR_RETURN(const auto claimed, Await<std::vector<ClaimedTask>>([&](auto done) {
                           store.Tasks().AsyncClaim(options, done);
                         }));
    if (claimed.empty()) return NotFound("the queue has no pending task");
    const v1::Task& task = claimed[0].task;
    app.output().PrintResult({{"task_id", Printable(task.id())},
                              {"token", claimed[0].lease_token},
                              {"payload", Printable(task.payload())}});
    return absl::OkStatus();
  };
  app.Add(tasks, "claim", "Lease the first pending task of a queue", claim)
      .Required("--node", "", app.ids().Any("nodes", options.node_id))
      .Optional("--namespace", "", Into(options.name_space))
      .Optional("--queue", "", Into(options.queue))
      .Optional("--job", "Only this job's", app.ids().Any("jobs", options.job_id))
      .Optional("--wait", "How long to wait for one. Default: 0s", Into(options.wait))
      .Optional("--term", "Default: 10s", Into(options.term));
}

void AddLeases(App& app, Command& tasks, Arguments& a) {
  Command lease = tasks.Add("lease", "Task leases");
  app.AddGet<v1::TaskLease>(lease, "add", "Lease a task to a node",
                            [&](Accessors& store, auto done) {
                              store.Tasks().AsyncAddTaskLease(a.id, a.update.node_id, a.term, done);
                            })
      .Required("task", "", app.ids().Known("tasks", a.id))
      .Required("--node", "", app.ids().Any("nodes", a.update.node_id))
      .Optional("--term", "Default: 10s", Into(a.term));
  app.AddPlain(lease, "renew", "Start a lease's term again",
               [&](Accessors& store, auto done) {
                 store.Tasks().AsyncRenewTaskLease(a.id, a.update.lease_token, done);
               })
      .Required("task", "", app.ids().Known("tasks", a.id))
      .Required("--token", "", Into(a.update.lease_token));
  app.AddPlain(lease, "release", "Make the task pending again",
               [&](Accessors& store, auto done) {
                 store.Tasks().AsyncReleaseTaskLease(a.id, a.update.lease_token, done);
               })
      .Required("task", "", app.ids().Known("tasks", a.id))
      .Required("--token", "", Into(a.update.lease_token));
  app.AddGet<v1::TaskLease>(
         lease, "get", "Show a task's lease",
         [&](Accessors& store, auto done) { store.Tasks().AsyncGetTaskLease(a.id, done); })
      .Required("task", "", app.ids().Known("tasks", a.id));
  app.AddWatch<v1::TaskLease>(
         lease, "watch", "Follow one task's lease, or all", {"task_id", "node_id", "token"},
         [&](Accessors& store, auto options, auto print, auto done) {
           return a.id.empty() ? store.Tasks().AsyncSubscribeAllTaskLeases(options, print, done)
                               : store.Tasks().AsyncSubscribeTaskLease(a.id, options, print, done);
         })
      .Optional("task", "", app.ids().Any("tasks", a.id));
}

void AddEvents(App& app, Command& tasks, Arguments& a) {
  Command events = tasks.Add("events", "Task events and profile spans");
  const auto list = [&](Accessors& store, auto page, auto done) {
    store.Tasks().AsyncListEvents(a.events, page, done);
  };
  app.FilterOptions(app.AddList<v1::TaskEvents, TaskEventsPage>(
                        events, "list", "List attempts; -o json has their events and spans",
                        {"task_id",
                         "attempt",
                         "state",
                         "name",
                         "job_id",
                         "node_id",
                         {"AGE", AgeOf},
                         {"WAITED", Waited<v1::TaskEvents>},
                         {"RAN", Ran<v1::TaskEvents>}},
                        list),
                    a.events)
      .Optional("--task", "", app.ids().Any("tasks", a.events.task_id))
      .Optional("--actor", "", app.ids().Any("actors", a.events.actor_id))
      .Optional("--name", "", Into(a.events.name));
  const auto add = [&](Accessors& store, auto done) {
    v1::TaskEvents attempt;
    attempt.set_task_id(a.id);
    attempt.set_attempt(a.attempt);
    attempt.set_job_id(a.events.job_id);
    attempt.set_node_id(a.events.node_id);
    attempt.set_name(a.events.name);
    v1::TaskEvent& event = *attempt.add_events();
    event.set_state(a.events.state);
    event.set_time_ns(absl::GetCurrentTimeNanos());
    event.set_detail(a.detail);
    store.Tasks().AsyncAddEvents({attempt}, done);
  };
  app.FilterOptions(app.AddPlain(events, "add", "Add an event", add), a.events)
      .Required("task", "", app.ids().Any("tasks", a.id))
      .Optional("--attempt", "", Into(a.attempt))
      .Optional("--name", "The task's", Into(a.events.name))
      .Optional("--detail", "", Into(a.detail));
}

}  // namespace

void AddTaskCommands(App& app) {
  const Columns columns = {
      "id", "state", "name", "job_id", "node_id", "attempt", {"add_time_ms", "AGE"}};
  Columns timed = columns;
  timed.insert(timed.end(), {{"WAITED", Waited<v1::Task>}, {"RAN", Ran<v1::Task>}});
  Arguments& a = app.Make<Arguments>();
  Command tasks = app.root().Add("tasks", "Tasks, their leases and events");
  app.FilterOptions(app.AddList<v1::Task>(tasks, "list", "List tasks", timed,
                                          [&](Accessors& store, auto page, auto done) {
                                            store.Tasks().AsyncList(a.filter, page, done);
                                          }),
                    a.filter);
  app.AddGet<v1::Task>(tasks, "get", "Show a task",
                       [&](Accessors& store, auto done) { store.Tasks().AsyncGet(a.id, done); })
      .Required("id", "", app.ids().Known("tasks", a.id));
  const auto watch = [&](Accessors& store, auto options, auto print, auto done) {
    return a.id.empty() ? store.Tasks().AsyncSubscribeAll(a.filter, options, print, done)
                        : store.Tasks().AsyncSubscribe(a.id, options, print, done);
  };
  app.FilterOptions(app.AddWatch<v1::Task>(tasks, "watch", "Follow one task, or all that match",
                                           columns, watch),
                    a.filter)
      .Optional("id", "", app.ids().Any("tasks", a.id));
  AddWrites(app, tasks, a);
  AddClaim(app, tasks);
  AddLeases(app, tasks, a);
  AddEvents(app, tasks, a);
}

}  // namespace gcs::cli
