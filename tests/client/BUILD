load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "subscriptions_test",
    deps = [
        "//accessors:admin_accessor",
        "//accessors:key_value_accessor",
        "//server/control:world",
        "//tests/support:cluster_test",
    ],
)

gcs_test(
    name = "calls_test",
    deps = [
        "//accessors:await",
        "//accessors:key_value_accessor",
        "//tests/support:cluster_test",
    ],
)

gcs_test(
    name = "lifetime_test",
    deps = [
        "//accessors:key_value_accessor",
        "//accessors:node_info_accessor",
        "//base:random",
        "//base:worker_thread",
        "//tests/support:live_store",
    ],
)

gcs_test(
    name = "node_handler_test",
    deps = [
        "//accessors:actor_info_accessor",
        "//accessors:node_handler",
        "//accessors:node_info_accessor",
        "//accessors:worker_info_accessor",
        "//tests/support:cluster_test",
    ],
)
