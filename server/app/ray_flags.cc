#include "server/app/ray_flags.h"

#include <unistd.h>

#include <filesystem>
#include <map>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/bytes.h"
#include "base/environment.h"
#include "base/log.h"
#include "base/status.h"
#include "server/app/flags.h"
#include "server/app/ray_log.h"
#include "server/checkpoints/flags.h"
#include "server/kubernetes/tokens.h"
#include "server/ray/config/token.h"
#include "server/ray/convert/wire.h"
#include "server/ray/transport/head_tag.h"

namespace gcs {
namespace {

namespace fs = std::filesystem;

// By name, with underscores. One that was not given is empty.
using Flags = std::map<std::string, std::string>;

constexpr absl::string_view kFlagNames[] = {
    "config_list",     "gcs_server_port", "log_dir",       "metrics_agent_port", "node_id",
    "node_ip_address", "ray_commit",      "redis_address", "redis_enable_ssl",   "redis_password",
    "redis_port",      "redis_username",  "retry_redis",   "session_dir",        "session_name",
    "stderr_filepath", "stdout_filepath"};

// It reads on past an error, so that the paths of the logs are known.
absl::Status ReadFlags(int argc, const char* const* argv, Flags& flags) {
  absl::Status status;
  for (int i = 1; i < argc; ++i) {
    absl::string_view argument = argv[i];
    const bool is_flag =
        absl::ConsumePrefix(&argument, "--") || absl::ConsumePrefix(&argument, "-");
    const size_t equals = argument.find('=');
    const std::string name = absl::StrReplaceAll(argument.substr(0, equals), {{"-", "_"}});
    if (!is_flag) {
      // It is not repeated, since it might be a password.
      status.Update(Invalid("argument ", i, " is not a flag"));
    } else if (std::ranges::count(kFlagNames, name) == 0) {
      status.Update(Invalid("unknown flag ", Quoted(name)));
    } else if (equals != argument.npos) {
      flags[name] = std::string(argument.substr(equals + 1));
    } else if (name == "redis_enable_ssl" || name == "retry_redis") {
      flags[name] = "true";
    } else if (i + 1 < argc) {
      flags[name] = argv[++i];
    } else {
      status.Update(Invalid("--", name, " needs a value"));
    }
  }
  return status;
}

absl::StatusOr<int> ReadPort(Flags& flags, const std::string& name, int fallback) {
  int port = fallback;
  if (flags[name].empty()) return port;
  if (absl::SimpleAtoi(flags[name], &port) && port >= 0 && port <= UINT16_MAX) return port;
  return Invalid("--", name, " is ", Quoted(flags[name]), ", which is not a port");
}

// The flags do not name the release, but the program lies in its package.
RayRelease FindRelease(const char* program, const std::string& commit) {
  std::error_code ignored;
  const fs::path package =
      (fs::absolute(program, ignored).parent_path() / "../../../..").lexically_normal();
  if (absl::StatusOr<RayRelease> release = RayRelease::OfPackage(package); release.ok())
    return *release;
  if (const std::optional<RayRelease> release = RayRelease::OfCommit(commit)) return *release;
  Log(Severity::kWarning, "cannot tell the version of Ray, so it is taken to be ",
      RayRelease::Newest().text());
  return RayRelease::Newest();
}

absl::StatusOr<rpc::ListenOptions> ChooseListen(Flags& flags, const ray::Settings& settings) {
  const ray::RayConfig& config = settings.config;
  const std::string& host = flags["node_ip_address"];
  rpc::ListenOptions listen;
  listen.address.host =
      host == "127.0.0.1" || host == "::1" || host == "localhost" ? host : "0.0.0.0";
  GCS_ASSIGN_OR_RETURN(listen.address.port, ReadPort(flags, "gcs_server_port", 0));
  GCS_ASSIGN_OR_RETURN(listen.token, ray::LoadToken(settings));
  listen.max_request_bytes = config.max_message_bytes;
  listen.keepalive_period = config.keepalive_period;
  listen.keepalive_timeout = config.keepalive_timeout;
  if (!config.use_tls) return listen;
  if (config.tls_certificate.empty() || config.tls_key.empty()) {
    return Invalid("RAY_USE_TLS needs RAY_TLS_SERVER_CERT and RAY_TLS_SERVER_KEY");
  }
  listen.tls = {.ca = config.tls_ca, .certificate = config.tls_certificate, .key = config.tls_key};
  return listen;
}

// Ray keeps a file of its own in the directory, so the store is one level down.
absl::StatusOr<storage::StoreUrl> ChooseDisk(const std::string& path) {
  if (path.empty()) {
    return Invalid(
        "RAY_gcs_storage=rocksdb requires RAY_gcs_storage_path to be set to a directory");
  }
  std::error_code ignored;
  const fs::path ours = fs::path(path) / "gcsd";
  if (fs::exists(fs::path(path) / "tables", ignored) && !fs::exists(ours, ignored)) {
    return FailedPrecondition(
        path,
        " holds the databases of Ray's own server, whose RocksDB 10 writes a format that gcsd "
        "cannot read. To go on with that cluster, run `gcsctl ray disable`. To start a new one, "
        "and deploy its actors and applications again, choose another directory or create ",
        ours.string());
  }
  return storage::DiskUrl{ours};
}

absl::StatusOr<storage::StoreUrl> ChooseStore(Flags& flags, const ray::RayConfig& config) {
  if (config.storage == "rocksdb") return ChooseDisk(config.storage_path);
  if (flags["redis_address"].empty()) {
    if (config.storage.empty() || config.storage == "memory") return storage::MemoryUrl();
    return Invalid("gcs_storage is ", Quoted(config.storage),
                   "; use memory, rocksdb, or redis with --redis_address");
  }
  storage::RedisUrl redis{.user = flags["redis_username"],
                          .password = flags["redis_password"],
                          .name_space = config.storage_namespace,
                          .may_be_sentinel = true};
  if (bool uses_tls = false; absl::SimpleAtob(flags["redis_enable_ssl"], &uses_tls) && uses_tls) {
    redis.tls = {config.redis_ca_file, config.redis_ca_directory, config.redis_certificate,
                 config.redis_key,     config.redis_server_name,  /*accepts_any_name=*/true};
  }
  redis.addresses = {{flags["redis_address"]}};
  GCS_ASSIGN_OR_RETURN(redis.addresses[0].port, ReadPort(flags, "redis_port", 6379));
  return redis;
}

// KubeRay sets the two variables.
absl::Status LeaveTokensToKubernetes(ServerSettings& settings) {
  const kubernetes::Cluster cluster{GetEnvironment("RAY_CLUSTER_NAMESPACE").value_or(""),
                                    GetEnvironment("RAY_CLUSTER_NAME").value_or("")};
  if (cluster.name_space.empty() || cluster.name.empty())
    return FailedPrecondition("RAY_CLUSTER_NAMESPACE and RAY_CLUSTER_NAME are not set");
  GCS_ASSIGN_OR_RETURN(settings.listen.authority,
                       kubernetes::Tokens::OfPod(cluster, settings.secrets_directory));
  return absl::OkStatus();
}

absl::Status IdentifyHead(Flags& flags, ServerSettings& settings) {
  settings.ray.head_host = flags["node_ip_address"];
  settings.ray.head_id = FromPrintable("0x" + flags["node_id"]).value_or("");
  if (!settings.ray.settings->ElectsHead()) return absl::OkStatus();
  GCS_RETURN_IF_ERROR(
      Within("--node-id", ray::RequireId(ray::kNodeId, settings.ray.head_id).status()));
  settings.listen.head_host = settings.ray.head_host;
  settings.listen.head_tag = ray::HeadTag{settings.ray.head_id, getpid()}.ToString();
  return absl::OkStatus();
}

control::Options ChooseOptions(const ray::RayConfig& config) {
  control::Options options;
  options.actor_stop_grace = config.actor_stop_grace;
  options.earlier_actor_addresses = std::min<uint64_t>(config.earlier_actor_addresses, 1'000);
  options.first_group_retry = config.first_group_retry;
  options.max_group_retry = config.max_group_retry;
  options.dead_nodes.rows = config.dead_nodes;
  options.dead_workers.rows = config.dead_workers;
  options.dead_actors.rows = config.dead_actors;
  options.task_events = {config.task_attempts, 1024 * kMiB};
  return options;
}

}  // namespace

bool IsRayServer(const char* program) { return fs::path(program).filename() == kRayServerName; }

absl::StatusOr<ServerSettings> ParseRayFlags(int argc, const char* const* argv) {
  Flags flags;
  const absl::Status read = ReadFlags(argc, argv, flags);
  GCS_RETURN_IF_ERROR(ray::SetUpLogs(flags["stdout_filepath"], flags["stderr_filepath"]));
  GCS_RETURN_IF_ERROR(read);

  std::string config_list;
  if (!absl::Base64Unescape(flags["config_list"], &config_list)) {
    return Invalid("--config_list is not base64");
  }
  const RayRelease release = FindRelease(argv[0], flags["ray_commit"]);
  GCS_RETURN_IF_ERROR(release.CheckNotTooOld());
  GCS_ASSIGN_OR_RETURN(
      ray::Settings ray,
      ray::Settings::Make(release, flags["session_name"], std::move(config_list), GetEnvironment));
  if (!release.Has(RayTrait::kAgentPortInNodeRecord)) {
    GCS_ASSIGN_OR_RETURN(ray.metrics_agent_port, ReadPort(flags, "metrics_agent_port", 0));
  }
  ServerSettings settings;
  GCS_ASSIGN_OR_RETURN(settings.listen, ChooseListen(flags, ray));
  settings.advertised.host = flags["node_ip_address"];
  if (GetEnvironment("GCS_STORE").value_or("").empty()) {
    GCS_ASSIGN_OR_RETURN(settings.store, ChooseStore(flags, ray.config));
  }
  settings.options = ChooseOptions(ray.config);
  GCS_RETURN_IF_ERROR(ReadOwnVariables(settings));
  if (ray::UsesKubernetes(ray))
    GCS_RETURN_IF_ERROR(Within("RAY_ENABLE_K8S_TOKEN_AUTH", LeaveTokensToKubernetes(settings)));
  GCS_RETURN_IF_ERROR(checkpoints::Check(settings.checkpoints));
  GCS_RETURN_IF_ERROR(history::Check(settings.history));
  CompleteStore("", settings);
  settings.store_patience =
      ray.config.redis_connect_pause * static_cast<double>(ray.config.redis_connect_tries);
  settings.ray.settings = ray;
  settings.ray.log_directory = flags["log_dir"];
  GCS_RETURN_IF_ERROR(IdentifyHead(flags, settings));
  if (!flags["session_dir"].empty()) {
    settings.port_file = absl::StrCat(flags["session_dir"], "/gcs_server_port_", flags["node_id"]);
  }
  // Ray's tests know a server's log by the first words.
  Log(Severity::kInfo, "Loading job table data and all else: this is gcsd, serving Ray ",
      release.text());
  if (release.IsNewerThanKnown()) {
    Log(Severity::kWarning, "this gcsd is older than Ray ", release.text(),
        ", and speaks to it as to ", RayRelease::Newest().text());
  }
  for (const std::string& line : ray.ListUnsupported(GetEnvironment)) Log(Severity::kWarning, line);
  return settings;
}

}  // namespace gcs
