#include "accessors/worker_info_accessor.h"
#include "cli/commands/commands.h"

namespace gcs::cli {
namespace {

struct Arguments {
  std::string id;
  v1::Worker worker;
  WorkerFilter filter;
  WorkerExit exit;
};

}  // namespace

void AddWorkerCommands(App& app) {
  const Columns columns = {"id",        "state",      "node_id",
                           "job_id",    "pid",        {"start_time_ms", "AGE"},
                           "exit_type", "exit_detail"};
  Arguments& a = app.Make<Arguments>();
  Command workers = app.root().Add("workers", "Worker processes");
  app.FilterOptions(app.AddList<v1::Worker>(workers, "list", "List workers", columns,
                                            [&](Accessors& store, auto page, auto done) {
                                              store.Workers().AsyncList(a.filter, page, done);
                                            }),
                    a.filter);
  app.AddGet<v1::Worker>(workers, "get", "Show a worker",
                         [&](Accessors& store, auto done) { store.Workers().AsyncGet(a.id, done); })
      .Required("id", "", app.ids().Known("workers", a.id));
  const auto watch = [&](Accessors& store, auto options, auto print, auto done) {
    return a.id.empty() ? store.Workers().AsyncSubscribeAll(a.filter, options, print, done)
                        : store.Workers().AsyncSubscribe(a.id, options, print, done);
  };
  app.FilterOptions(app.AddWatch<v1::Worker>(
                        workers, "watch", "Follow one worker, or all that match", columns, watch),
                    a.filter)
      .Optional("id", "", app.ids().Any("workers", a.id));
  app.AddWrite(workers, "add", "Add a worker",
               [&](Accessors& store, auto done) { store.Workers().AsyncAdd(a.worker, done); })
      .Required("id", "", IntoId(*a.worker.mutable_id()))
      .Required("--node", "", app.ids().Any("nodes", *a.worker.mutable_node_id()))
      .Optional("--job", "", app.ids().Any("jobs", *a.worker.mutable_job_id()));
  IfRevisionOption(app.AddWrite(workers, "fail", "Report that a worker has exited",
                                [&](Accessors& store, auto done) {
                                  store.Workers().AsyncReportFailure(a.id, a.exit, done);
                                }),
                   a.exit.if_revision)
      .Required("id", "", app.ids().Known("workers", a.id))
      .Optional("--exit-type", Choices<v1::WorkerExitType>(), IntoEnum(a.exit.type))
      .Optional("--detail", "", Into(a.exit.detail));
}

}  // namespace gcs::cli
