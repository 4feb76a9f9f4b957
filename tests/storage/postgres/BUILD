load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "backend_test",
    deps = [
        "//base",
        "//tests/storage:opened",
        "//tests/support",
        "//tools/process",
    ],
)

gcs_test(
    name = "faults_test",
    deps = [
        "//tests/storage:opened",
        "//tests/support",
        "//third_party:pq",
        "//tools/process",
    ],
)
