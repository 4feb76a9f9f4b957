load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "archive_test",
    deps = [
        "//base",
        "//storage/history",
        "//tests/support",
        "//third_party:absl",
        "//tools/process",
    ],
)
