#include "accessors/job_info_accessor.h"
#include "base/bytes.h"
#include "cli/commands/commands.h"

namespace gcs::cli {
namespace {

struct Arguments {
  std::string id;
  v1::Job job;
  v1::JobState state = v1::JOB_STATE_UNSPECIFIED;
  EndOptions end;
};

}  // namespace

void AddJobCommands(App& app) {
  const Columns columns = {
      "id",        "state", "name", "namespace", {"start_time_ms", "AGE"}, {"end_time_ms", "ENDED"},
      "end_reason"};
  Arguments& a = app.Make<Arguments>();
  Command jobs = app.root().Add("jobs", "Jobs");
  app.AddList<v1::Job>(jobs, "list", "List jobs", columns,
                       [&](Accessors& store, auto page, auto done) {
                         store.Jobs().AsyncList(a.state, page, done);
                       })
      .Optional("--state", Choices<v1::JobState>(), IntoEnum(a.state));
  app.AddGet<v1::Job>(jobs, "get", "Show a job",
                      [&](Accessors& store, auto done) { store.Jobs().AsyncGet(a.id, done); })
      .Required("id", "", app.ids().Known("jobs", a.id));
  app.AddWatch<v1::Job>(jobs, "watch", "Follow one job, or all", columns,
                        [&](Accessors& store, auto options, auto print, auto done) {
                          return a.id.empty()
                                     ? store.Jobs().AsyncSubscribeAll(options, print, done)
                                     : store.Jobs().AsyncSubscribe(a.id, options, print, done);
                        })
      .Optional("id", "", app.ids().Any("jobs", a.id));
  app.Add(jobs, "next-id", "Issue a new job id", [&](Accessors& store) {
    GCS_ASSIGN_OR_RETURN(const std::string id,
                         Await<std::string>([&](auto done) { store.Jobs().AsyncGetNextId(done); }));
    app.output().PrintResult({{"id", Printable(id)}});
    return absl::OkStatus();
  });
  app.AddWrite(jobs, "add", "Add a job",
               [&](Accessors& store, auto done) { store.Jobs().AsyncAdd(a.job, done); })
      .Required("id", "", IntoId(*a.job.mutable_id()))
      .Optional("--name", "", Into(*a.job.mutable_name()))
      .Optional("-n,--namespace", "", Into(*a.job.mutable_namespace_()))
      .Optional("--entrypoint", "", Into(*a.job.mutable_entrypoint()))
      .Optional("--node", "Its driver's node, with which it ends",
                app.ids().Any("nodes", *a.job.mutable_driver()->mutable_node_id()))
      .Repeated("--metadata", "KEY=VALUE", IntoMap(*a.job.mutable_metadata()));
  IfRevisionOption(app.AddWrite(jobs, "finish", "Mark a job finished",
                                [&](Accessors& store, auto done) {
                                  store.Jobs().AsyncMarkFinished(a.id, a.end, done);
                                }),
                   a.end.if_revision)
      .Required("id", "", app.ids().Known("jobs", a.id))
      .Optional("--message", "Why", Into(a.end.message));
}

}  // namespace gcs::cli
