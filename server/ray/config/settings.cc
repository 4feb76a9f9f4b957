#include "server/ray/config/settings.h"

#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/bytes.h"
#include "base/status.h"
#include "server/ray/config/unsupported_settings.h"

namespace gcs::ray {
namespace {

using Json = nlohmann::json;

// Stands before a stored version that the first release of gcsd cannot serve. That one would take
// the cluster over regardless, but it stops at a version that it cannot parse, and quotes it.
constexpr absl::string_view kNeedsNewerServer = "upgrade gcsd to serve Ray ";
// Likewise, for every release of gcsd that has no spare heads.
constexpr absl::string_view kNeedsSpareHeads = "upgrade gcsd to serve the spare heads of Ray ";

template <typename Visit>
void ForEachEntry(RayConfig& config, Visit visit) {
  visit("health_check_initial_delay_ms", config.probe_delay);
  visit("health_check_period_ms", config.probe_period);
  visit("health_check_timeout_ms", config.probe_timeout);
  visit("health_check_failure_threshold", config.probe_failures);
  visit("gcs_pull_resource_loads_period_milliseconds", config.load_period);
  visit("gcs_lease_worker_retry_interval_ms", config.resend_delay);
  visit("actor_graceful_shutdown_timeout_ms", config.actor_stop_grace);
  visit("maximum_actor_previous_incarnations", config.earlier_actor_addresses);
  visit("gcs_create_placement_group_retry_min_interval_ms", config.first_group_retry);
  visit("gcs_create_placement_group_retry_max_interval_ms", config.max_group_retry);
  visit("maximum_gcs_dead_node_cached_count", config.dead_nodes);
  visit("maximum_gcs_dead_worker_cached_count", config.dead_workers);
  visit("maximum_gcs_destroyed_actor_cached_count", config.dead_actors);
  visit("task_events_max_num_task_in_gcs", config.task_attempts);
  visit("task_events_max_num_profile_events_per_task", config.spans_per_attempt);
  visit("task_events_max_dropped_task_attempts_tracked_per_job_in_gcs",
        config.lost_attempts_per_job);
  visit("gcs_mark_task_failed_on_worker_dead_delay_ms", config.fail_tasks_after_worker);
  visit("gcs_mark_task_failed_on_job_done_delay_ms", config.fail_tasks_after_job);
  visit("subscriber_timeout_ms", config.subscriber_timeout);
  visit("publish_batch_size", config.messages_per_poll);
  visit("publisher_entity_buffer_max_bytes", config.message_buffer_bytes);
  visit("ENABLE_GCS_LEADER_ELECTION", config.leader_election);
  visit("enable_autoscaler_v2", config.autoscaler_v2);
  visit("enable_infeasible_task_early_exit", config.cancel_infeasible);
  visit("max_placement_group_load_report_size", config.groups_per_report);
  visit("max_grpc_message_size", config.max_message_bytes);
  visit("grpc_keepalive_time_ms", config.keepalive_period);
  visit("grpc_keepalive_timeout_ms", config.keepalive_timeout);
  visit("grpc_client_keepalive_time_ms", config.peer_keepalive_period);
  visit("grpc_client_keepalive_timeout_ms", config.peer_keepalive_timeout);
  visit("enable_cluster_auth", config.check_cluster_id);
  visit("AUTH_MODE", config.auth_mode);
  visit("ENABLE_K8S_TOKEN_AUTH", config.kubernetes_auth);
  visit("USE_TLS", config.use_tls);
  visit("TLS_SERVER_CERT", config.tls_certificate);
  visit("TLS_SERVER_KEY", config.tls_key);
  visit("TLS_CA_CERT", config.tls_ca);
  visit("gcs_storage", config.storage);
  visit("gcs_storage_path", config.storage_path);
  visit("external_storage_namespace", config.storage_namespace);
  visit("REDIS_CA_CERT", config.redis_ca_file);
  visit("REDIS_CA_PATH", config.redis_ca_directory);
  visit("REDIS_CLIENT_CERT", config.redis_certificate);
  visit("REDIS_CLIENT_KEY", config.redis_key);
  visit("REDIS_SERVER_NAME", config.redis_server_name);
  visit("redis_db_connect_retries", config.redis_connect_tries);
  visit("redis_db_connect_wait_milliseconds", config.redis_connect_pause);
  visit("metrics_report_interval_ms", config.report_period);
  visit("enable_metrics_collection", config.collect_metrics);
  visit("enable_open_telemetry", config.open_telemetry);
  visit("event_log_reporter_enabled", config.write_events);
  visit("enable_ray_event", config.send_events);
  visit("ray_events_report_interval_ms", config.events_period);
  visit("ray_event_recorder_max_queued_events", config.queued_events);
  visit("enable_export_api_write", config.write_export_files);
  visit("enable_export_api_write_config", config.export_files);
  visit("event_stats", config.log_calls);
  visit("event_stats_print_interval_ms", config.log_calls_period);
  visit("testing_asio_delay_us", config.test_delays);
}

// A negative number means "no limit" or "never".
void SetNumber(double number, uint64_t& entry) {
  entry = static_cast<uint64_t>(number >= 0 && number < 1e18 ? number : 1e18);
}
void SetNumber(double number, absl::Duration& entry) {
  entry = number >= 0 ? absl::Milliseconds(number) : absl::InfiniteDuration();
}
void SetNumber(double number, bool& entry) { entry = number != 0; }

absl::Status FromJson(const Json& value, std::string& entry) {
  if (!value.is_string()) return Invalid("it is not a string");
  entry = value.get<std::string>();
  return absl::OkStatus();
}

absl::Status FromJson(const Json& value, std::vector<std::string>& entry) {
  if (!value.is_array()) return Invalid("it is not a list");
  for (const Json& item : value) GCS_RETURN_IF_ERROR(FromJson(item, entry.emplace_back()));
  return absl::OkStatus();
}

template <typename Knob>
absl::Status FromJson(const Json& value, Knob& entry) {
  if (!value.is_number() && !value.is_boolean()) return Invalid("it is not a number or a boolean");
  SetNumber(value.is_boolean() ? static_cast<double>(value.get<bool>()) : value.get<double>(),
            entry);
  return absl::OkStatus();
}

absl::Status FromText(const std::string& text, std::string& entry) {
  entry = text;
  return absl::OkStatus();
}

absl::Status FromText(const std::string& text, std::vector<std::string>& entry) {
  entry = absl::StrSplit(text, absl::ByAnyChar(", "), absl::SkipEmpty());
  return absl::OkStatus();
}

absl::Status FromText(const std::string& text, bool& entry) {
  entry = text == "1" || absl::EqualsIgnoreCase(text, "true");
  return absl::OkStatus();
}

template <typename Knob>
absl::Status FromText(const std::string& text, Knob& entry) {
  double number = 0;
  if (!absl::SimpleAtod(text, &number)) return Invalid(Quoted(text), " is not a number");
  SetNumber(number, entry);
  return absl::OkStatus();
}

Json ParseJson(absl::string_view text) {
  return Json::parse(text.begin(), text.end(), nullptr, /*allow_exceptions=*/false);
}

}  // namespace

absl::StatusOr<Settings> Settings::Make(RayRelease release, std::string session_name,
                                        std::string config_list, const Environment& environment) {
  const Json entries = config_list.empty() ? Json() : ParseJson(config_list);
  if (!entries.is_null() && !entries.is_object())
    return Invalid("config_list is not a JSON object");
  if (!IsUtf8(session_name)) return Invalid("the session's name is not UTF-8");
  Settings settings;
  settings.config.open_telemetry = release.Has(RayTrait::kOpenTelemetryByDefault);
  absl::Status status;
  ForEachEntry(settings.config, [&](const std::string& name, auto& entry) {
    const std::string variable = "RAY_" + name;
    if (entries.contains(name)) {
      status.Update(Within(name + " in config_list", FromJson(entries[name], entry)));
    } else if (const std::optional<std::string> text = environment(variable)) {
      status.Update(Within(variable, FromText(settings.variables_[variable] = *text, entry)));
    }
  });
  GCS_RETURN_IF_ERROR(status);
  settings.release = std::move(release);
  settings.session_name = std::move(session_name);
  settings.config_list = std::move(config_list);
  settings.has_spare_heads = settings.ElectsHead();
  return settings;
}

std::vector<std::string> Settings::ListUnsupported(const Environment& environment) const {
  const Json entries = ParseJson(config_list);
  std::vector<std::string> lines;
  for (const UnsupportedSetting& setting : UnsupportedSettings()) {
    const bool is_entry = entries.contains(setting.name);
    const std::string variable = absl::StrCat("RAY_", setting.name);
    const Json value = is_entry ? entries[setting.name] : Json(environment(variable).value_or(""));
    const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    bool is_on = false;
    FromText(text, is_on).IgnoreError();
    if (setting.is_switch ? !is_on : text.empty()) continue;
    lines.push_back(absl::StrCat(is_entry ? setting.name : variable,
                                 " has no effect on this server: ", setting.reason));
  }
  if (config.leader_election && !ElectsHead()) {
    lines.push_back(
        absl::StrCat("RAY_ENABLE_GCS_LEADER_ELECTION has no effect on this server: Ray ",
                     release.text(), " cannot keep a head passive"));
  }
  return lines;
}

// Ray's processes wait six minutes on a connection to a silent head. They cannot ping more often
// than each minute, since those that started with Ray's defaults would close the connection.
std::string Settings::ConfigForRaylets() const {
  if (!has_spare_heads) return config_list;
  Json entries = config_list.empty() ? Json() : ParseJson(config_list);
  for (const auto& [name, value] : {std::pair("grpc_client_keepalive_time_ms", 60'000),
                                    std::pair("grpc_client_keepalive_timeout_ms", 20'000)}) {
    if (!entries.contains(name) && !variables_.contains(absl::StrCat("RAY_", name)))
      entries[name] = value;
  }
  return entries.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string Settings::Encode() const {
  absl::string_view mark = release.Has(RayTrait::kBatchedSync) ? "" : kNeedsNewerServer;
  if (has_spare_heads) mark = kNeedsSpareHeads;
  Json stored = {{"release", absl::StrCat(mark, release.text())},
                 {"metrics_agent_port", absl::StrCat(metrics_agent_port)},
                 {"session_name", session_name},
                 {"config_list", config_list},
                 {"environment", variables_}};
  if (is_assumed) stored["assumed"] = true;
  return stored.dump(-1, ' ', false, Json::error_handler_t::replace);
}

absl::StatusOr<Settings> Settings::Decode(absl::string_view stored) {
  const Json all = ParseJson(stored);
  const auto text_in = [](const Json& object, const std::string& name) {
    const bool is_text = object.contains(name) && object[name].is_string();
    return is_text ? std::optional(object[name].get<std::string>()) : std::nullopt;
  };
  absl::Status damaged = DataLoss("Ray's stored settings are damaged");
  if (!all.contains("environment")) return damaged;
  const std::string marked = text_in(all, "release").value_or("");
  absl::string_view version = marked;
  const bool has_spare_heads = absl::ConsumePrefix(&version, kNeedsSpareHeads);
  GCS_ASSIGN_OR_RETURN(RayRelease release,
                       RayRelease::Parse(absl::StripPrefix(version, kNeedsNewerServer)));
  const auto variable = [&](const std::string& name) { return text_in(all["environment"], name); };
  GCS_ASSIGN_OR_RETURN(Settings settings,
                       Make(std::move(release), text_in(all, "session_name").value_or(""),
                            text_in(all, "config_list").value_or(""), variable));
  settings.has_spare_heads = has_spare_heads;
  settings.is_assumed = all.contains("assumed");
  const std::string port = text_in(all, "metrics_agent_port").value_or("0");
  if (!absl::SimpleAtoi(port, &settings.metrics_agent_port)) return damaged;
  return settings;
}

}  // namespace gcs::ray
