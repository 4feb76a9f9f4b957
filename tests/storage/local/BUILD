load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "disk_backend_test",
    deps = [
        "//base",
        "//tests/storage:opened",
    ],
)
