load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "publisher_test",
    deps = [
        "//accessors",
        "//proto:ray_channels_2_57",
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
