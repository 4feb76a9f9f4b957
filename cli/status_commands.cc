#include <iostream>

#include "accessors/admin_accessor.h"
#include "cli/commands.h"

namespace gcs::cli {

namespace {

void PrintCheckpoints(const Output& output, const v1::CheckpointStatus& status) {
  const absl::Duration age = absl::Trunc(absl::Milliseconds(status.age_ms()), absl::Seconds(1));
  output.PrintResult({{"checkpoints_to", status.location()},
                      {"last_checkpoint", status.has_last() ? status.last().name() : "none yet"},
                      {"checkpoint_age", status.has_last() ? absl::FormatDuration(age) : ""},
                      {"checkpoint_problem", status.problem()}});
  std::cout << '\n';
}

}  // namespace

void AddStatusCommands(App& app) {
  app.AddForOneServer(
      app.root(), "status", "Show the server, its storage, tables and subscribers",
      [&app](Accessors& store) {
        GCS_ASSIGN_OR_RETURN(v1::ServerStatus status, Await<v1::ServerStatus>([&](auto done) {
                               store.Admin().AsyncGetStatus(done);
                             }));
        const Output& output = app.output();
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
      });
}

}  // namespace gcs::cli
