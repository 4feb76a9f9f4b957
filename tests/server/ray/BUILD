load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "publisher_test",
    deps = [
        "//accessors:key_value_accessor",
        "//proto:ray_channels_2_57",
        "//server/ray:publisher",
        "//tests/support:cluster_test",
    ],
)

gcs_test(
    name = "settings_test",
    deps = [
        "//server/ray:settings",
        "//tests/support:matchers",
    ],
)
