load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "calls_test",
    deps = [
        "//accessors",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "lifetime_test",
    deps = [
        "//accessors",
        "//base",
        "//base/async",
        "//tests/support:live_store",
        "//third_party:absl",
    ],
)

gcs_test(
    name = "node_handler_test",
    deps = [
        "//accessors",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "subscriptions_test",
    deps = [
        "//accessors",
        "//server/app:core",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "connection_test",
    deps = [
        "//accessors",
        "//tests/support:cluster",
    ],
)
