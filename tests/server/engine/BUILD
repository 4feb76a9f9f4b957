load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "durability_test",
    deps = [
        "//accessors",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "large_values_test",
    deps = [
        "//accessors",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "quota_test",
    deps = [
        "//accessors",
        "//server/app:core",
        "//server/schema",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "request_limits_test",
    deps = [
        "//proto:kv",
        "//proto:task",
        "//server/engine",
        "//tests/support",
    ],
)

gcs_test(
    name = "stalls_test",
    deps = [
        "//accessors",
        "//tests/support:cluster",
    ],
)
