load("//tests:test.bzl", "gcs_test")

package(default_testonly = True)

cc_library(
    name = "faults",
    srcs = [
        "history.cc",
        "traffic.cc",
    ],
    hdrs = glob(["*.h"]),
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//accessors",
        "//base",
        "//third_party:absl",
    ],
)

gcs_test(
    name = "failover_test",
    size = "large",
    data = ["//examples:actor_node"],
    deps = [
        ":faults",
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
