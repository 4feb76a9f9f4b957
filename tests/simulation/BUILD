load("//tests:test.bzl", "gcs_test")

package(default_testonly = True)

cc_library(
    name = "simulation",
    srcs = glob(
        ["*.cc"],
        exclude = ["simulation_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//accessors",
        "//base",
        "//base/async",
        "//client/internal",
        "//client/remote",
        "//proto:capabilities",
        "//server/app:core",
        "//server/engine",
        "//server/entities/common",
        "//server/native",
        "//server/schema",
        "//server/state",
        "//server/transport",
        "//storage",
        "//storage/local",
        "//storage/replication",
        "//tests/faults",
        "//third_party:absl",
    ],
)

gcs_test(
    name = "simulation_test",
    tags = ["fibers"],
    deps = [
        ":simulation",
        "//base",
        "//tests/support",
        "//third_party:absl",
    ],
)
