#include "server/flags.h"

#include "base/command_line.h"
#include "base/files.h"
#include "base/status.h"

namespace gcs {
namespace {

Command::Parser IntoTerm(absl::Duration& term) {
  return [&term](const std::string& text) {
    GCS_RETURN_IF_ERROR(ParseValue(text, term));
    if (term >= kMinTerm && term <= kMaxTerm) return absl::OkStatus();
    return Invalid("use ", absl::FormatDuration(kMinTerm), " to ", absl::FormatDuration(kMaxTerm));
  };
}

void AddOptions(Command& command, control::Options& options) {
  command
      .Optional("--node-timeout", "The silence after which a node is dead. Default: 10s",
                IntoTerm(options.node_timeout))
      .Optional("--client-record-ttl", "How long a client's retries are recognised. Default: 10m",
                IntoTerm(options.client_record_ttl))
      .Optional(
          "--change-log-bytes",
          absl::StrCat("How far subscribers may fall behind. Default: ", options.change_log_bytes),
          Into(options.change_log_bytes));
  const auto keep = [&](const char* flag, const char* what, control::Retention& retention) {
    command.Optional(flag, absl::StrCat("How many ", what, " are kept. Default: ", retention.rows),
                     Into(retention.rows));
  };
  keep("--keep-nodes", "dead nodes", options.dead_nodes);
  keep("--keep-jobs", "finished jobs", options.finished_jobs);
  keep("--keep-workers", "dead workers", options.dead_workers);
  keep("--keep-actors", "destroyed actors", options.dead_actors);
  keep("--keep-groups", "removed placement groups", options.removed_groups);
  keep("--keep-tasks", "ended tasks", options.finished_tasks);
  keep("--keep-task-events", "task attempts' events", options.task_events);
}

}  // namespace

std::variant<ServerSettings, int> ParseServerFlags(int argc, const char* const* argv) {
  ServerSettings settings;
  std::string password;
  // `gcsctl ray` knows this program by its description.

  Command command("gcsd", "The Global Control Store's server.");
  command
      .Optional("--listen", "HOST:PORT, where port 0 picks a free one. Default: 127.0.0.1:7379",
                [&](const std::string& text) {
                  GCS_ASSIGN_OR_RETURN(settings.listen.address, HostPort::Parse(text));
                  return absl::OkStatus();
                })
      .Optional("--store",
                "memory:, disk:DIRECTORY or redis://[USER@]HOST:PORT[?namespace=NAME]. "
                "Default: disk:./gcs-data",
                [&](const std::string& text) {
                  GCS_ASSIGN_OR_RETURN(settings.store, storage::ParseStoreUrl(text));
                  return absl::OkStatus();
                })
      .Optional("--redis-password-file",
                "A file whose first line is Redis's password. Default: $GCS_REDIS_PASSWORD",
                [&](const std::string& path) {
                  GCS_ASSIGN_OR_RETURN(password, ReadSecret(path));
                  return absl::OkStatus();
                });
  AddOptions(command, settings.options);
  if (const std::optional<int> exit_code = command.Parse(argc, argv)) return *exit_code;

  CompleteStore(password, settings.store);
  return settings;
}

}  // namespace gcs
