#include "server/ray/config/unsupported_settings.h"

namespace gcs::ray {
namespace {

constexpr char kEventLog[] =
    "its only event is a node's death, which always goes to its event file and its log";
constexpr char kInternals[] = "it reports a fixed set of metrics, and writes no debug dump";
constexpr char kFaults[] = "it injects no failures into calls";
constexpr char kActors[] = "raylets place its actors";
constexpr char kGroups[] =
    "it places bundles by their plain amounts, and tries again as soon as there is room";
constexpr char kRetention[] = "finished records are dropped by their count and size";
constexpr char kErrorText[] = "it does not shorten error messages";
constexpr char kResend[] =
    "it sends calls again by gcs_lease_worker_retry_interval_ms, until their peer is dead";
constexpr char kChannels[] = "its connections have fixed settings, and use no proxy";
constexpr char kThreads[] = "GCS_IO_THREADS sets its threads, and it has limits of its own";
constexpr char kSyncer[] = "it paces resource reports by the number of nodes";
constexpr char kBatches[] = "it writes to its store in batches of its own";
constexpr char kRedis[] = "it watches Redis by its own timing, and waits out an outage";
constexpr char kLogs[] = "its log follows RAY_ROTATION_MAX_BYTES and RAY_ROTATION_BACKUP_COUNT";

constexpr bool kSwitch = true;

constexpr UnsupportedSetting kSettings[] = {
    {"emit_event_to_log_file", kEventLog, kSwitch},
    {"event_level", kEventLog},
    {"debug_dump_period_milliseconds", kInternals},
    {"emit_main_service_metrics", kInternals, kSwitch},
    {"enable_grpc_metrics_collection_for", kInternals},
    {"gcs_redis_payload_metrics_enabled", kInternals, kSwitch},
    {"gcs_redis_storage_metrics_enabled", kInternals, kSwitch},
    {"handler_warning_timeout_ms", kInternals},
    {"io_context_event_loop_lag_collection_interval_ms", kInternals},
    {"io_context_monitor_healthy_deadline_ms", kInternals},
    {"io_context_monitor_latency_window_ms", kInternals},
    {"io_context_monitor_probe_interval_ms", kInternals},
    {"metrics_report_batch_size", kInternals},
    {"testing_rpc_failure", kFaults},
    {"testing_rpc_failure_avoid_intra_node_failures", kFaults, kSwitch},
    {"gcs_actor_scheduling_enabled", kActors, kSwitch},
    {"gcs_global_gc_interval_milliseconds", kActors},
    {"custom_unit_instance_resources", kGroups},
    {"predefined_unit_instance_resources", kGroups},
    {"scheduler_avoid_gpu_nodes", kGroups, kSwitch},
    {"gcs_create_placement_group_retry_multiplier", kGroups},
    {"gcs_actor_table_min_duration_ms", kRetention},
    {"task_events_gc_job_summary_interval_ms", kRetention},
    {"max_error_msg_size_bytes", kErrorText},
    {"gcs_create_actor_retry_interval_ms", kResend},
    {"core_worker_rpc_server_reconnect_timeout_s", kResend},
    {"core_worker_rpc_server_reconnect_timeout_base_s", kResend},
    {"core_worker_rpc_server_reconnect_timeout_max_s", kResend},
    {"raylet_rpc_server_reconnect_timeout_s", kResend},
    {"raylet_rpc_server_reconnect_timeout_base_s", kResend},
    {"raylet_rpc_server_reconnect_timeout_max_s", kResend},
    {"grpc_client_idle_timeout_ms", kChannels},
    {"grpc_enable_http_proxy", kChannels, kSwitch},
    {"grpc_stream_buffer_size", kChannels},
    {"gcs_max_active_rpcs_per_handler", kThreads},
    {"gcs_server_rpc_client_thread_num", kThreads},
    {"gcs_server_rpc_server_thread_num", kThreads},
    {"num_grpc_internal_threads", kThreads},
    {"num_server_call_thread", kThreads},
    {"gcs_max_concurrent_resource_pulls", kSyncer},
    {"gcs_resource_broadcast_max_batch_delay_ms", kSyncer},
    {"gcs_resource_broadcast_max_batch_size", kSyncer},
    {"gcs_resource_report_poll_period_ms", kSyncer},
    {"ray_syncer_message_refresh_interval_ms", kSyncer},
    {"gcs_rocksdb_io_pool_size", kBatches},
    {"gcs_rocksdb_strand_buckets", kBatches},
    {"maximum_gcs_deletion_batch_size", kBatches},
    {"maximum_gcs_storage_operation_batch_size", kBatches},
    {"gcs_redis_heartbeat_interval_milliseconds", kRedis},
    {"num_redis_request_retries", kRedis},
    {"redis_db_probe_timeout_milliseconds", kRedis},
    {"redis_retry_base_ms", kRedis},
    {"redis_retry_max_ms", kRedis},
    {"redis_retry_multiplier", kRedis},
    {"redis_tcp_keepalive_interval_seconds", kRedis},
    {"redis_tcp_keepalive_probes", kRedis},
    {"log_rotation_backup_count", kLogs},
    {"log_rotation_max_bytes", kLogs},
};

}  // namespace

absl::Span<const UnsupportedSetting> UnsupportedSettings() { return kSettings; }

}  // namespace gcs::ray
