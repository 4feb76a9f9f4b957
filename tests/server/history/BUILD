load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "recorder_test",
    deps = [
        "//accessors",
        "//base",
        "//server/app:core",
        "//server/history",
        "//server/history:replay",
        "//server/schema",
        "//server/state",
        "//tests/support",
        "//tests/support:cluster",
        "//third_party:absl",
        "//tools/process",
    ],
)
