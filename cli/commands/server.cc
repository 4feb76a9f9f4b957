#include <iostream>

#include "absl/time/clock.h"
#include "accessors/admin_accessor.h"
#include "cli/commands/commands.h"
#include "cli/output/text.h"

namespace gcs::cli {
namespace {

absl::StatusOr<v1::ServerStatus> GetStatus(Accessors& store) {
  return Await<v1::ServerStatus>([&](auto done) { store.Admin().AsyncGetStatus(done); });
}

void PrintCheckpoints(const Output& output, const v1::CheckpointStatus& status) {
  output.PrintResult(
      {{"checkpoints_to", status.location()},
       {"last_checkpoint", status.has_last() ? status.last().name() : "none yet"},
       {"checkpoint_age", status.has_last() ? Age(absl::Milliseconds(status.age_ms())) : ""},
       {"checkpoint_problem", status.problem()}});
  std::cout << '\n';
}

absl::Status PrintStatus(const Output& output, Accessors& store) {
  GCS_ASSIGN_OR_RETURN(v1::ServerStatus status, GetStatus(store));
  if (output.json()) {
    output.PrintRecord(status);
    return absl::OkStatus();
  }
  const auto tables = std::move(*status.mutable_tables());
  const auto standbys = std::move(*status.mutable_standbys());
  const auto subscribers = std::move(*status.mutable_subscribers());
  const std::unique_ptr<v1::CheckpointStatus> checkpoints(status.release_checkpoints());
  output.PrintRecord(status);
  std::cout << '\n';
  if (checkpoints) PrintCheckpoints(output, *checkpoints);
  if (!standbys.empty()) {
    output.PrintList(standbys, {"address", "revision"});
    std::cout << '\n';
  }
  output.PrintList(tables, {"name", "rows", "bytes", "durable"});
  if (subscribers.empty()) return absl::OkStatus();
  std::cout << '\n';
  output.PrintList(subscribers, {"client", "subject", "lag", "syncing"});
  return absl::OkStatus();
}

absl::Status HandOver(const App& app, Accessors& store) {
  GCS_ASSIGN_OR_RETURN(const v1::ServerStatus before, GetStatus(store));
  GCS_RETURN_IF_ERROR(Await([&](auto done) { store.Admin().AsyncHandOver(before, done); }));
  const absl::Time deadline = absl::Now() + app.TimeoutOr(absl::Seconds(30));
  for (; absl::Now() < deadline; absl::SleepFor(absl::Milliseconds(20))) {
    GCS_ASSIGN_OR_RETURN(const v1::ServerStatus after, GetStatus(store));
    if (after.start_time_ms() == before.start_time_ms()) continue;
    if (after.leader() == before.leader())
      return Aborted("no standby took over, so it leads again");
    app.output().PrintResult({{"old_leader", before.leader()}, {"leader", after.leader()}});
    return absl::OkStatus();
  }
  return absl::DeadlineExceededError("the leader has not resigned in time");
}

}  // namespace

void AddServerCommands(App& app) {
  app.AddForOneServer(app.root(), "status", "Show the server, its storage, tables and subscribers",
                      [&app](Accessors& store) { return PrintStatus(app.output(), store); });
  app.Add(app.root(), "hand-over", "Have the leader resign, and wait until a standby leads",
          [&app](Accessors& store) { return HandOver(app, store); });
}

}  // namespace gcs::cli
