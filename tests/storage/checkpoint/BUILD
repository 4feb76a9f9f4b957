load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "archive_test",
    deps = [
        "//base",
        "//storage/checkpoint",
        "//tests/storage/blob:tree",
        "//third_party:absl",
    ],
)
