load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "takeover_timer_test",
    deps = [
        "//storage/replication",
        "//tests/support",
    ],
)
