#include "server/app/flags.h"

#include <unistd.h>

#include <iostream>

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "base/bytes.h"
#include "base/check.h"
#include "base/command_line.h"
#include "base/files.h"
#include "base/status.h"
#include "net/token.h"
#include "server/checkpoints/flags.h"
#include "server/kubernetes/tokens.h"
#include "storage/blob/url_flag.h"

namespace gcs {
namespace {

constexpr char kVariablePrefix[] = "GCS_";
// The first two are gcsctl's.
constexpr absl::string_view kVariablesWithoutFlags[] = {
    "GCS_SERVER",           "GCS_TOKEN",      "GCS_AWS_CONTAINER_URL", "GCS_BLOB_ATTEMPTS",
    "GCS_GOOGLE_TOKEN_URL", "GCS_IMPORT_RAY", "GCS_REDIS_PASSWORD",    "GCS_S3_ENCRYPTION",
    "GCS_S3_KMS_KEY_ID"};
constexpr uint64_t kMaxIoThreads = 64;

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
      .Optional("--change-log-bytes",
                absl::StrCat("How far subscribers may fall behind. Default: ",
                             options.change_log_bytes / kMiB, "MiB"),
                IntoBytes(options.change_log_bytes));
  command.Optional("--memory-quota",
                   absl::StrCat("The size of data past which none is added. Default: ",
                                options.memory_quota / kMiB / 1024, "GiB"),
                   IntoBytes(options.memory_quota));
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

// ":PORT" stands for all of this machine's addresses.
Command::Parser IntoAddress(HostPort& address, int default_port = -1) {
  return [&address, default_port](const std::string& text) {
    const bool has_host = text.rfind(':') != 0;
    GCS_ASSIGN_OR_RETURN(address,
                         HostPort::Parse(has_host ? text : "0.0.0.0" + text, default_port));
    return absl::OkStatus();
  };
}

Command::Parser IntoToken(std::string& token) {
  return [&token](const std::string& path) {
    GCS_ASSIGN_OR_RETURN(token, ReadToken(path));
    return absl::OkStatus();
  };
}

void AddAccess(Command& command, rpc::ListenOptions& listen, bool& is_open) {
  command
      .Optional("--token-file", "A file whose first line callers must present",
                IntoToken(listen.token))
      .Optional("--read-token-file", "The same, for callers that may only read",
                IntoToken(listen.read_token))
      .Optional("--identities-file",
                "Named tokens with their rights and quotas. It is reloaded when it changes",
                [&listen](const std::string& path) {
                  GCS_ASSIGN_OR_RETURN(listen.identities, access::Identities::Load(path));
                  return absl::OkStatus();
                })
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

// Those whose variables also apply to a server that Ray has started.
void AddOwnFlags(Command& command, ServerSettings& settings) {
  command
      .Optional("--store", absl::StrCat(storage::kStoreUrlForms, ". Default: disk:./gcs-data"),
                [&settings](const std::string& text) {
                  GCS_ASSIGN_OR_RETURN(settings.store, storage::ParseStoreUrl(text));
                  return absl::OkStatus();
                })
      .Optional("--expect-cluster-id", "Exit unless the store holds the cluster with this id",
                [&settings](const std::string& text) {
                  const auto id = FromPrintable(text.starts_with("0x") ? text : "0x" + text);
                  settings.expected_cluster_id = id.value_or("");
                  return id.ok() && !id->empty()
                             ? absl::OkStatus()
                             : Invalid("use the hex digits that `gcsctl status` shows");
                })
      .Optional("--http", "HOST:PORT for the status page, /metrics, /healthz and /readyz",
                [&settings](const std::string& text) {
                  return IntoAddress(settings.http.emplace())(text);
                })
      .Optional("--io-threads",
                "How many threads serve the network. Default: half of the cores, and 8 at most",
                [&settings](const std::string& text) {
                  uint64_t count = 0;
                  GCS_RETURN_IF_ERROR(ParseValue(text, count));
                  settings.listen.io_threads = count;
                  return count <= kMaxIoThreads ? absl::OkStatus()
                                                : Invalid("use 0 to ", kMaxIoThreads);
                });
  command.Optional("--head-timeout",
                   "The silence after which a spare replaces Ray's head. Default: 2s",
                   IntoTerm(settings.ray.head_timeout));
  command.Optional("--secrets-dir", "Where Kubernetes mounts tokens. Default: /var/run/secrets",
                   Into(settings.secrets_directory));
  checkpoints::AddFlags(command, settings.checkpoints);
  history::AddFlags(command, settings.history);
  AddOptions(command, settings.options);
}

Command::Parser IntoCluster(std::optional<kubernetes::Cluster>& cluster) {
  return [&cluster](const std::string& text) {
    const std::vector<std::string> parts = absl::StrSplit(text, '/');
    if (parts.size() != 2 || parts[0].empty() || parts[1].empty())
      return Invalid("use NAMESPACE/NAME");
    cluster = {parts[0], parts[1]};
    return absl::OkStatus();
  };
}

absl::Status LeaveTokensToKubernetes(const kubernetes::Cluster& cluster, ServerSettings& settings) {
  GCS_ASSIGN_OR_RETURN(settings.listen.authority,
                       kubernetes::Tokens::OfPod(cluster, settings.secrets_directory));
  return absl::OkStatus();
}

absl::Status CheckAccess(const ServerSettings& settings, bool is_open) {
  const rpc::ListenOptions& listen = settings.listen;
  if (!listen.read_token.empty() && (listen.token.empty() || listen.token == listen.read_token)) {
    return Invalid("--read-token-file needs a --token-file with another token");
  }
  if (!listen.peer_ca.empty() && listen.tls.empty()) return Invalid("--tls-ca needs --tls-cert");
  if (is_open || listen.AsksForToken() || !listen.tls.ca.empty()) return absl::OkStatus();
  const auto refuse = [](const HostPort& address, const char* power) {
    return Invalid("anyone who reaches ", address.ToString(), " could ", power,
                   "; use --token-file or --tls-client-ca, or --allow-unauthenticated");
  };
  if (!listen.address.IsLoopback()) return refuse(listen.address, "read and change everything");
  if (settings.http && !settings.http->IsLoopback()) {
    return refuse(*settings.http, "read the records");
  }
  return absl::OkStatus();
}

// Such a server has an empty cluster in memory, which no call reaches.
absl::Status ServeOnlyHistory(ServerSettings& settings) {
  if (!settings.history.from)
    return settings.is_for_gcsctl ? Invalid("--for-gcsctl needs --history-from") : absl::OkStatus();
  const auto* disk = std::get_if<storage::DiskUrl>(&settings.store);
  if (disk == nullptr ||
      disk->directory != std::get<storage::DiskUrl>(ServerSettings().store).directory ||
      settings.checkpoints.to || settings.checkpoints.restore_from) {
    return Invalid("--history-from takes no --store, --checkpoint-to or --restore-from");
  }
  settings.store = storage::MemoryUrl();
  if (settings.is_for_gcsctl) {
    settings.listen.address = {"127.0.0.1", 0};
    std::string secret(16, '\0');
    GCS_CHECK(getentropy(secret.data(), secret.size()) == 0);
    settings.listen.token = absl::BytesToHexString(secret);
  }
  return absl::OkStatus();
}

void NoteUnusedVariables(const Command& command, ServerSettings& settings) {
  settings.unused_variables = command.OtherVariables(kVariablePrefix);
  std::erase_if(settings.unused_variables, [](const std::string& name) {
    return std::ranges::count(kVariablesWithoutFlags, name) > 0;
  });
}

}  // namespace

void CompleteStore(const std::string& password_file, ServerSettings& settings) {
  storage::Complete({password_file, settings.checkpoints.restore_from.has_value()}, settings.store);
  // Another Redis must not be sent the store's password.
  const auto* redis = std::get_if<storage::RedisUrl>(&settings.store);
  if (settings.export_to && (redis == nullptr || settings.export_to->addresses[0].ToString() ==
                                                     redis->addresses[0].ToString()))
    settings.export_to->CompleteLogin(password_file);
}

absl::Status ReadOwnVariables(ServerSettings& settings) {
  Command command("gcsd", "");
  AddOwnFlags(command, settings);
  NoteUnusedVariables(command, settings);
  return command.ReadEnvironment(kVariablePrefix);
}

std::variant<ServerSettings, int> ParseServerFlags(int argc, const char* const* argv) {
  ServerSettings settings;
  std::string password_file;
  std::optional<kubernetes::Cluster> ray_cluster;
  bool is_open = false;
  // `gcsctl ray` knows this program by its description.
  Command command("gcsd", "The Global Control Store's server.");
  command
      .Optional("--listen", "HOST:PORT, where port 0 picks a free one. Default: 127.0.0.1:7379",
                IntoAddress(settings.listen.address))
      .Optional("--advertise",
                "HOST[:PORT] at which standbys and clients reach it. Default: as --listen",
                IntoAddress(settings.advertised, 0));
  AddOwnFlags(command, settings);
  command
      .Optional("--log-format", "text or json. Default: text",
                [&](const std::string& text) {
                  settings.logs_json = text == "json";
                  return settings.logs_json || text == "text" ? absl::OkStatus()
                                                              : Invalid("use text or json");
                })
      .Optional("--redis-password-file",
                "A file whose first line is Redis's password. Default: $GCS_REDIS_PASSWORD",
                [&](const std::string& path) {
                  password_file = path;
                  return ReadSecret(path).status();
                })
      .Optional("--wait-for-store", "How long to wait at the start for a store that is not there",
                Into(settings.store_patience))
      .Optional("--history-from", "Serve the history at this URL, read-only, and no cluster",
                blob::IntoUrl(settings.history.from))
      .Flag("--for-gcsctl", "What `gcsctl --history` runs: serve that to the parent process alone",
            [&] { settings.is_for_gcsctl = true; })
      .Flag("--only-join", "Wait for another server, such as a Ray head's, to found the cluster",
            [&] { settings.only_joins = true; });
  AddAccess(command, settings.listen, is_open);
  command
      .Optional("--kubernetes-auth",
                "NAMESPACE/NAME of a RayCluster, whose tokens Kubernetes is to judge",
                IntoCluster(ray_cluster))
      .Optional("--export-ray", "What `gcsctl ray export` runs, with the URL of its --to",
                [&](const std::string& text) {
                  GCS_ASSIGN_OR_RETURN(const storage::StoreUrl url, storage::ParseStoreUrl(text));
                  const auto* redis = std::get_if<storage::RedisUrl>(&url);
                  if (redis == nullptr) return Invalid("Ray's own server needs a Redis");
                  settings.export_to = *redis;
                  return absl::OkStatus();
                });
  command.Note(
      "Each flag can also be set in the environment, such as --token-file as GCS_TOKEN_FILE.\n\n"
      "Example:\n  gcsd --store=disk:/var/lib/gcsd --http=127.0.0.1:7380");
  if (const std::optional<int> exit_code = command.Parse(argc, argv)) return *exit_code;
  // The variables that gcsctl passes on are meant for another server.
  absl::Status status =
      settings.is_for_gcsctl ? absl::OkStatus() : command.ReadEnvironment(kVariablePrefix);
  status.Update(history::Check(settings.history));
  status.Update(ServeOnlyHistory(settings));
  if (ray_cluster)
    status.Update(Within("--kubernetes-auth", LeaveTokensToKubernetes(*ray_cluster, settings)));
  if (!settings.export_to) status.Update(CheckAccess(settings, is_open));
  if (settings.only_joins && !storage::IsShared(settings.store))
    status.Update(Invalid("--only-join needs a store that servers can share"));
  status.Update(checkpoints::Check(settings.checkpoints));
  if (!status.ok()) {
    std::cerr << "gcsd: " << status.message() << "\n";
    return Command::kUsageError;
  }
  NoteUnusedVariables(command, settings);
  CompleteStore(password_file, settings);
  return settings;
}

}  // namespace gcs
