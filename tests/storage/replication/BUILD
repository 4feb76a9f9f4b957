load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "takeover_timer_test",
    deps = [
        "//storage/replication",
        "//tests/support",
    ],
)

gcs_test(
    name = "lease_length_test",
    deps = [
        "//storage/replication",
        "//tests/support",
    ],
)

gcs_test(
    name = "shared_store_test",
    tags = ["fibers"],
    deps = [
        "//storage/postgres",
        "//storage/redis",
        "//storage/replication",
        "//tests/simulation:store",
        "//tests/storage:opened",
        "//tools/process",
    ],
)
