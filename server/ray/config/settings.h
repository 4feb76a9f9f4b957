#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/limits.h"
#include "proto/ray_release.h"

namespace gcs::ray {

// The entries of Ray's configuration that concern us, with Ray's defaults. settings.cc has their
// names.
struct RayConfig {
  absl::Duration probe_delay = absl::Seconds(5);
  absl::Duration probe_period = absl::Seconds(3);
  absl::Duration probe_timeout = absl::Seconds(10);
  uint64_t probe_failures = 5;
  absl::Duration load_period = absl::Seconds(1);
  absl::Duration resend_delay = absl::Milliseconds(200);

  absl::Duration actor_stop_grace = absl::Seconds(30);
  uint64_t earlier_actor_addresses = 10;
  absl::Duration first_group_retry = absl::Milliseconds(100);
  absl::Duration max_group_retry = absl::Seconds(1);

  uint64_t dead_nodes = 1'000;
  uint64_t dead_workers = 100'000;
  uint64_t dead_actors = 100'000;
  uint64_t task_attempts = 100'000;
  uint64_t spans_per_attempt = 1'000;
  uint64_t lost_attempts_per_job = 1'000'000;
  absl::Duration fail_tasks_after_worker = absl::Seconds(1);
  absl::Duration fail_tasks_after_job = absl::Seconds(15);

  absl::Duration subscriber_timeout = absl::Minutes(5);
  uint64_t messages_per_poll = 5'000;
  uint64_t message_buffer_bytes = 1024 * kMiB;

  bool leader_election = false;
  bool autoscaler_v2 = false;
  bool cancel_infeasible = false;
  uint64_t groups_per_report = 1'000;

  uint64_t max_message_bytes = 512 * kMiB;
  absl::Duration keepalive_period = absl::Seconds(10);
  absl::Duration keepalive_timeout = absl::Seconds(20);
  absl::Duration peer_keepalive_period = absl::Minutes(5);
  absl::Duration peer_keepalive_timeout = absl::Minutes(2);
  bool check_cluster_id = true;
  std::string auth_mode{};  // Empty for the release's default.
  bool kubernetes_auth = false;
  bool use_tls = false;
  std::string tls_certificate{};
  std::string tls_key{};
  std::string tls_ca{};

  std::string storage{};
  std::string storage_path{};
  std::string storage_namespace = "default";
  std::string redis_ca_file{};
  std::string redis_ca_directory{};
  std::string redis_certificate{};
  std::string redis_key{};
  std::string redis_server_name{};
  uint64_t redis_connect_tries = 120;
  absl::Duration redis_connect_pause = absl::Milliseconds(500);

  absl::Duration report_period = absl::Seconds(10);
  bool collect_metrics = true;
  bool open_telemetry = true;  // The default is the release's.
  bool write_events = true;
  bool send_events = false;
  absl::Duration events_period = absl::Milliseconds(100);
  uint64_t queued_events = 10'000;
  bool write_export_files = false;
  // Those that are written in any case, such as EXPORT_ACTOR.
  std::vector<std::string> export_files{};
  bool log_calls = true;
  absl::Duration log_calls_period = absl::Minutes(1);
  std::string test_delays{};
};

// What makes up a Ray cluster's identity and configuration. It is stored, so that a standby which
// Ray has not started can serve the cluster as the head's server did.
class Settings {
 public:
  using Environment = std::function<std::optional<std::string>(const std::string& name)>;

  // `config_list` is a JSON object, null or empty. Its entries override the variables RAY_<name>,
  // which override the defaults. An entry that we do not know is for the raylets alone.
  static absl::StatusOr<Settings> Make(RayRelease release, std::string session_name,
                                       std::string config_list, const Environment& environment);

  // A line for each entry or variable that asks something of the server which it does not do.
  std::vector<std::string> ListUnsupported(const Environment& environment) const;

  bool HasConfigOf(const Settings& other) const {
    return config_list == other.config_list && variables_ == other.variables_;
  }
  // Whether the head may be a spare.
  bool ElectsHead() const { return config.leader_election && release.Has(RayTrait::kPassiveHead); }

  // What the raylets are given: `config_list`, and with spare heads a quicker keepalive.
  std::string ConfigForRaylets() const;

  static absl::StatusOr<Settings> Decode(absl::string_view stored);
  std::string Encode() const;

  RayRelease release = RayRelease::Newest();
  std::string session_name;
  std::string config_list = "{}";
  RayConfig config;
  // That of the head node, for a release whose nodes do not tell theirs.
  int metrics_agent_port = 0;
  // The store may have passive heads, so a gcsd that does not know of those must not lead.
  bool has_spare_heads = false;
  // They are the defaults, stored only for that mark, since no server that Ray started has led.
  bool is_assumed = false;

 private:
  // The variables that set a knob.
  std::map<std::string, std::string> variables_;
};

}  // namespace gcs::ray
