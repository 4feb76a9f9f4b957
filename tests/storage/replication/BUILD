load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "vigil_test",
    deps = [
        "//storage/replication",
        "//tests/support",
    ],
)
