load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "export_events_test",
    deps = [
        "//proto:ray_events",
        "//server/app:core",
        "//server/ray/convert",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "heads_test",
    deps = [
        "//accessors",
        "//proto:grpc_health",
        "//proto:ray_autoscaler",
        "//server/ray/convert",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "large_work_test",
    deps = [
        "//proto:ray_actor",
        "//proto:ray_raylet",
        "//proto:ray_task_events",
        "//server/app:core",
        "//server/ray/convert",
        "//server/ray/telemetry",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "limits_test",
    deps = [
        "//accessors",
        "//proto:ray_actor",
        "//proto:ray_task_events",
        "//server/ray/convert",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "overload_test",
    deps = [
        "//accessors",
        "//server/app:core",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "peers_test",
    deps = [
        "//proto:ray_raylet",
        "//server/ray/convert",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "publisher_test",
    deps = [
        "//accessors",
        "//proto:ray_channels_2_57",
        "//server/app:core",
        "//server/ray/pubsub",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "settings_test",
    deps = [
        "//server/ray/config",
        "//server/ray/convert",
        "//tests/support",
    ],
)

gcs_test(
    name = "syncer_test",
    deps = [
        "//accessors",
        "//proto:ray_syncer",
        "//server/ray/convert",
        "//server/ray/raylet",
        "//tests/support:cluster",
    ],
)
