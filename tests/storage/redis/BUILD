load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "backend_test",
    deps = [
        "//tests/storage:opened",
        "//third_party:absl",
    ],
)

gcs_test(
    name = "faults_test",
    deps = [
        "//tests/storage:opened",
        "//tests/support",
        "//tools/process",
    ],
)

gcs_test(
    name = "kinds_test",
    deps = [
        "//base",
        "//tests/storage:opened",
        "//tests/support",
    ],
)

gcs_test(
    name = "limits_test",
    deps = ["//tests/storage:opened"],
)
