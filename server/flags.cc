#include "server/flags.h"

#include <arpa/inet.h>

#include <iostream>

#include "base/command_line.h"
#include "base/files.h"
#include "base/status.h"
#include "server/checkpoints/flags.h"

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
  command.Optional(
      "--memory-quota",
      absl::StrCat("The bytes of data past which none is added. Default: ", options.memory_quota),
      Into(options.memory_quota));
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

Command::Parser IntoAddress(HostPort& address, int default_port = -1) {
  return [&address, default_port](const std::string& text) {
    GCS_ASSIGN_OR_RETURN(address, HostPort::Parse(text, default_port));
    return absl::OkStatus();
  };
}

Command::Parser IntoToken(std::string& token) {
  return [&token](const std::string& path) {
    GCS_ASSIGN_OR_RETURN(token, ReadSecret(path));
    return absl::OkStatus();
  };
}

void AddAccess(Command& command, rpc::ListenOptions& listen, bool& is_open) {
  command
      .Optional("--token-file", "A file whose first line callers must present",
                IntoToken(listen.token))
      .Optional("--read-token-file", "The same, for callers that may only read",
                IntoToken(listen.read_token))
      .Optional("--tls-cert", "Use TLS with this PEM certificate", Into(listen.tls.certificate))
      .Optional("--tls-key", "Its key", Into(listen.tls.key))
      .Optional("--tls-client-ca", "Take only callers with a certificate that this has signed",
                Into(listen.tls.ca))
      .Optional("--tls-ca", "What has signed the other servers. Default: --tls-client-ca",
                Into(listen.peer_ca))
      .Flag("--allow-unauthenticated", "Listen beyond loopback without a token or client CA",
            [&is_open] { is_open = true; })
      .Optional("--max-calls",
                absl::StrCat("How many plain gRPC calls may be open. Default: ", listen.max_calls),
                Into(listen.max_calls));
}

// A name other than localhost might lead anywhere.
bool IsLoopback(const std::string& host) {
  in_addr v4{};
  in6_addr v6{};
  return host == "localhost" ||
         (inet_pton(AF_INET, host.c_str(), &v4) == 1 && ntohl(v4.s_addr) >> 24 == 127) ||
         (inet_pton(AF_INET6, host.c_str(), &v6) == 1 && IN6_IS_ADDR_LOOPBACK(&v6));
}

absl::Status CheckAccess(const rpc::ListenOptions& listen, bool is_open) {
  if (!listen.read_token.empty() && (listen.token.empty() || listen.token == listen.read_token)) {
    return Invalid("--read-token-file needs a --token-file with another token");
  }
  if (!listen.peer_ca.empty() && listen.tls.empty()) return Invalid("--tls-ca needs --tls-cert");
  if (is_open || IsLoopback(listen.address.host) || !listen.token.empty() ||
      !listen.tls.ca.empty()) {
    return absl::OkStatus();
  }
  return Invalid("anyone who reaches ", listen.address.ToString(),
                 " could read and change everything; use --token-file or --tls-client-ca, or "
                 "--allow-unauthenticated");
}

}  // namespace

std::variant<ServerSettings, int> ParseServerFlags(int argc, const char* const* argv) {
  ServerSettings settings;
  std::string password_file;
  bool is_open = false;
  // `gcsctl ray` knows this program by its description.
  Command command("gcsd", "The Global Control Store's server.");
  command
      .Optional("--listen", "HOST:PORT, where port 0 picks a free one. Default: 127.0.0.1:7379",
                IntoAddress(settings.listen.address))
      .Optional("--advertise",
                "HOST[:PORT] at which standbys and clients reach it. Default: as --listen",
                IntoAddress(settings.advertised, 0))
      .Optional("--store",
                "memory:, disk:DIRECTORY, redis[s]://[USER@]HOST:PORT or "
                "redis[s]+sentinel://HOST:PORT,.../NAME. Default: disk:./gcs-data",
                [&](const std::string& text) {
                  GCS_ASSIGN_OR_RETURN(settings.store, storage::ParseStoreUrl(text));
                  return absl::OkStatus();
                })
      .Optional("--redis-password-file",
                "A file whose first line is Redis's password. Default: $GCS_REDIS_PASSWORD",
                [&](const std::string& path) {
                  password_file = path;
                  return ReadSecret(path).status();
                })
      .Optional("--wait-for-store", "How long to wait at the start for a Redis that is not there",
                Into(settings.store_patience));
  AddAccess(command, settings.listen, is_open);
  checkpoints::AddFlags(command, settings.checkpoints);
  AddOptions(command, settings.options);
  if (const std::optional<int> exit_code = command.Parse(argc, argv)) return *exit_code;
  absl::Status status = CheckAccess(settings.listen, is_open);
  status.Update(checkpoints::Check(settings.checkpoints));
  if (!status.ok()) {
    std::cerr << "gcsd: " << status.message() << "\n";
    return Command::kUsageError;
  }
  CompleteStore(password_file, settings);
  return settings;
}

}  // namespace gcs
