load("//tests:test.bzl", "gcs_test")

package(
    default_testonly = True,
    default_visibility = ["//tests:__subpackages__"],
)

gcs_test(
    name = "failover_test",
    size = "large",
    data = ["//examples:actor_node"],
    deps = [
        ":traffic",
        "//accessors:actor_info_accessor",
        "//accessors:admin_accessor",
        "//accessors:key_value_accessor",
        "//accessors:node_info_accessor",
        "//base:environment",
        "//tests/support:live_store",
        "//tests/support:watched_redis",
        "//third_party:absl",
    ],
)

cc_library(
    name = "history",
    srcs = ["history.cc"],
    hdrs = ["history.h"],
    deps = [
        "//base:status",
        "//third_party:absl",
    ],
)

gcs_test(
    name = "history_test",
    deps = [
        ":history",
        "//tests/support:matchers",
    ],
)

gcs_test(
    name = "standby_test",
    deps = [
        "//accessors:admin_accessor",
        "//accessors:key_value_accessor",
        "//accessors:node_info_accessor",
        "//accessors:task_info_accessor",
        "//base:event_loop",
        "//proto:session",
        "//tests/support:live_store",
        "//tests/support:plain_call",
        "//tests/support:proxy",
        "//tests/support:recorder",
    ],
)

cc_library(
    name = "traffic",
    srcs = ["traffic.cc"],
    hdrs = ["traffic.h"],
    deps = [
        ":history",
        "//accessors:key_value_accessor",
        "//accessors:subscription",
        "//base:mutex",
        "//base:random",
        "//third_party:absl",
    ],
)
