load("//tests:test.bzl", "gcs_test")

package(
    default_testonly = True,
    default_visibility = ["//tests:__subpackages__"],
)

cc_library(
    name = "fiber",
    srcs = ["fiber.cc"],
    hdrs = ["fiber.h"],
    deps = [
        "//base:event_loop",
        "//base:strand",
    ],
)

cc_library(
    name = "host",
    srcs = ["host.cc"],
    hdrs = ["host.h"],
    deps = [
        ":fiber",
        ":store",
        ":universe",
        "//base:log",
        "//server/control:options",
        "//server/rpc:dispatcher",
        "//server/rpc:lobby",
        "//storage:replica",
        "//third_party:absl",
    ],
)

cc_library(
    name = "nemesis",
    srcs = ["nemesis.cc"],
    hdrs = ["nemesis.h"],
    deps = [
        ":host",
        ":network",
        ":store",
        "//base:log",
        "//server/control:world",
    ],
)

cc_library(
    name = "network",
    srcs = ["network.cc"],
    hdrs = ["network.h"],
    deps = [
        ":host",
        "//base:status",
        "//client:transport",
        "//proto:capabilities",
        "//server/rpc:session",
    ],
)

cc_library(
    name = "run",
    srcs = ["run.cc"],
    hdrs = ["run.h"],
    deps = [
        ":nemesis",
        ":tenants",
        "//accessors:key_value_accessor",
        "//base:bytes",
        "//base:log",
        "//client/remote",
        "//server/control:world",
        "//tests/faults:history",
        "//tests/faults:traffic",
        "//third_party:absl",
    ],
)

gcs_test(
    name = "simulation_test",
    tags = ["fibers"],
    deps = [
        ":run",
        "//base:environment",
        "//tests/support:matchers",
        "//third_party:absl",
    ],
)

cc_library(
    name = "store",
    srcs = ["store.cc"],
    hdrs = ["store.h"],
    deps = [
        ":fiber",
        ":universe",
        "//base:status",
        "//storage:memory_backend",
        "//storage:shared_store",
        "//storage:timing",
    ],
)

cc_library(
    name = "tenants",
    srcs = ["tenants.cc"],
    hdrs = ["tenants.h"],
    deps = [
        ":universe",
        "//accessors",
        "//accessors:actor_info_accessor",
        "//accessors:job_info_accessor",
        "//accessors:key_value_accessor",
        "//accessors:node_handler",
        "//accessors:node_info_accessor",
        "//accessors:task_info_accessor",
        "//base:later",
        "//base:status",
        "//server/control:actor_table",
        "//server/control:checks",
        "//server/control:cleanups",
        "//server/control:jobs",
        "//server/control:keys",
        "//server/control:nodes",
        "//server/control:tasks",
        "//server/control:world",
        "//third_party:absl",
    ],
)

cc_library(
    name = "universe",
    srcs = ["universe.cc"],
    hdrs = ["universe.h"],
    deps = [
        "//base:event_loop",
        "//base:random",
    ],
)
