load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "archive_test",
    deps = [
        "//base:random",
        "//base:status",
        "//storage/checkpoint:archive",
        "//tests/storage/blob:tree",
        "//third_party:absl",
    ],
)
