package(
    default_testonly = True,
    default_visibility = ["//tests:__subpackages__"],
)

exports_files(["tsan.supp"])

cc_library(
    name = "certificates",
    hdrs = ["certificates.h"],
    deps = [
        ":matchers",
        "//base:tls",
        "//tools/process",
    ],
)

cc_library(
    name = "cluster_test",
    srcs = ["cluster_test.cc"],
    copts = ["-O0"],
    hdrs = ["cluster_test.h"],
    deps = [
        ":manual_loop",
        ":matchers",
        ":recorder",
        ":test_network",
        ":test_storage",
        "//accessors",
        "//accessors:admin_accessor",
        "//accessors:job_info_accessor",
        "//accessors:key_value_accessor",
        "//accessors:node_info_accessor",
        "//accessors:subscription",
        "//accessors:task_info_accessor",
        "//accessors:worker_info_accessor",
        "//client:options",
        "//client/remote",
        "//server/control:options",
        "//server/rpc:dispatcher",
        "//third_party:absl",
    ],
)

cc_library(
    name = "live_store",
    hdrs = ["live_store.h"],
    data = ["//server:gcsd"],
    deps = [
        ":matchers",
        "//accessors:await",
        "//client:gcs_client",
        "//tools/process:servers",
    ],
)

cc_library(
    name = "main",
    srcs = ["main.cc"],
    deps = [
        "//base:program",
        "//third_party:gtest",
    ],
)

cc_library(
    name = "manual_loop",
    hdrs = ["manual_loop.h"],
    deps = [
        "//base:event_loop",
        "//base:mutex",
    ],
)

cc_library(
    name = "matchers",
    hdrs = ["matchers.h"],
    deps = [
        "//third_party:absl",
        "//third_party:gtest",
    ],
)

cc_library(
    name = "plain_call",
    hdrs = ["plain_call.h"],
    deps = [
        ":matchers",
        "//base:grpc_bytes",
        "//third_party:grpc",
    ],
)

cc_library(
    name = "proxy",
    srcs = ["proxy.cc"],
    hdrs = ["proxy.h"],
    deps = [
        "//base:check",
        "//base:files",
        "//tools/process:servers",
    ],
)

cc_library(
    name = "recorder",
    hdrs = ["recorder.h"],
    deps = [
        "//accessors:subscription",
        "//base:mutex",
        "//third_party:absl",
    ],
)

cc_library(
    name = "test_network",
    srcs = ["test_network.cc"],
    hdrs = ["test_network.h"],
    deps = [
        "//base:event_loop",
        "//client:transport",
        "//server/rpc:session",
    ],
)

cc_library(
    name = "test_storage",
    hdrs = ["test_storage.h"],
    deps = ["//storage:memory_backend"],
)

cc_library(
    name = "scheduler_test",
    testonly = True,
    srcs = ["scheduler_test.cc"],
    hdrs = ["scheduler_test.h"],
    deps = [
        ":cluster_test",
        "//accessors:actor_info_accessor",
        "//accessors:node_info_accessor",
        "//accessors:placement_group_info_accessor",
        "//server/control:runtime",
        "//server/control:world",
        "//third_party:absl",
    ],
)

cc_library(
    name = "watched_redis",
    srcs = ["watched_redis.cc"],
    hdrs = ["watched_redis.h"],
    deps = [
        ":matchers",
        "//third_party:absl",
        "//tools/process:servers",
    ],
)
