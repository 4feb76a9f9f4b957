load("//tests:test.bzl", "gcs_test")

package(default_testonly = True)

cc_library(
    name = "faults",
    srcs = [
        "history.cc",
        "traffic.cc",
    ],
    hdrs = [
        "history.h",
        "traffic.h",
    ],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//accessors",
        "//base",
        "//third_party:absl",
    ],
)

cc_binary(
    name = "check_history",
    srcs = ["check_history.cc"],
    copts = ["-O0"],
    deps = [
        ":faults",
        "//third_party:json",
    ],
)

cc_library(
    name = "replicated_store",
    srcs = ["replicated_store.cc"],
    hdrs = ["replicated_store.h"],
    deps = [
        "//tests/support",
        "//third_party:absl",
        "//tools/process",
    ],
)

gcs_test(
    name = "failover_test",
    size = "large",
    data = ["//examples:actor_node"],
    deps = [
        ":faults",
        ":replicated_store",
        "//accessors",
        "//base",
        "//tests/support",
        "//tests/support:live_store",
        "//third_party:absl",
    ],
)

gcs_test(
    name = "history_test",
    deps = [
        ":faults",
        "//tests/support",
    ],
)

gcs_test(
    name = "slow_store_test",
    deps = [
        "//accessors",
        "//base/async",
        "//tests/support",
        "//tests/support:live_store",
    ],
)

gcs_test(
    name = "standby_test",
    deps = [
        "//accessors",
        "//base/async",
        "//proto:session",
        "//storage",
        "//tests/support",
        "//tests/support:live_store",
    ],
)
