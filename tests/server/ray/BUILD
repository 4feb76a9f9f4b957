load("//tests:test.bzl", "gcs_test")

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
