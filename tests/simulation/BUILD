load("//tests:test.bzl", "gcs_test")

package(default_testonly = True)

# The model of a store, and what it runs on.
STORE = [
    "fiber",
    "store",
    "universe",
]

cc_library(
    name = "store",
    srcs = [name + ".cc" for name in STORE],
    hdrs = [name + ".h" for name in STORE],
    visibility = ["//tests/storage/replication:__pkg__"],
    deps = [
        "//base",
        "//base/async",
        "//storage",
        "//storage/local",
        "//storage/replication",
        "//third_party:absl",
    ],
)

cc_library(
    name = "simulation",
    srcs = glob(
        ["*.cc"],
        exclude = ["simulation_test.cc"] + [name + ".cc" for name in STORE],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = [name + ".h" for name in STORE],
    ),
    deps = [
        ":store",
        "//accessors",
        "//base",
        "//base/async",
        "//client/internal",
        "//client/remote",
        "//net",
        "//proto:capabilities",
        "//proto:grpc_health",
        "//proto:ray_raylet",
        "//recipes",
        "//server/app:core",
        "//server/entities/common",
        "//server/native",
        "//server/ray",
        "//server/ray/convert",
        "//server/ray/raylet",
        "//server/schema",
        "//server/state",
        "//server/transport",
        "//storage",
        "//storage/local",
        "//storage/replication",
        "//tests/faults",
        "//tests/support:fakes",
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
