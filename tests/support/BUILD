package(default_testonly = True)

exports_files(["tsan.supp"])

cc_library(
    name = "cluster",
    srcs = [
        "cluster_test.cc",
        "ray_test.cc",
        "scheduler_test.cc",
    ],
    hdrs = [
        "cluster_test.h",
        "ray_test.h",
        "scheduler_test.h",
    ],
    copts = ["-O0"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        ":fakes",
        ":support",
        "//accessors",
        "//base/async",
        "//client:options",
        "//client/internal",
        "//client/remote",
        "//proto:actor",
        "//proto:group",
        "//server/app:core",
        "//server/engine",
        "//server/native",
        "//server/ray",
        "//server/ray/config",
        "//server/ray/convert",
        "//server/scheduler",
        "//server/state",
        "//testing:test_network",
        "//third_party:absl",
    ],
)

cc_library(
    name = "fakes",
    srcs = ["fake_call.cc"],
    hdrs = [
        "fake_call.h",
        "ray_messages.h",
        "scripted_peers.h",
    ],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//base/async",
        "//net",
        "//proto:ray_group",
        "//proto:ray_job",
        "//proto:ray_kv",
        "//proto:ray_node",
        "//proto:ray_task_spec",
        "//proto:ray_worker",
        "//server/ray/convert",
        "//server/ray/pubsub",
        "//server/ray/raylet",
        "//server/transport:call",
        "//third_party:zlib",
    ],
)

cc_library(
    name = "live_store",
    hdrs = ["live_store.h"],
    data = ["//server:gcsd"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        ":support",
        "//accessors",
        "//client",
        "//tools/process",
    ],
)

cc_library(
    name = "main",
    srcs = ["main.cc"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//base:command_line",
        "//third_party:gtest",
    ],
)

cc_library(
    name = "support",
    srcs = [
        "proxy.cc",
        "watched_redis.cc",
    ],
    hdrs = [
        "certificates.h",
        "flood.h",
        "matchers.h",
        "plain_call.h",
        "proxy.h",
        "recorder.h",
        "test_storage.h",
        "watched_redis.h",
    ],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//accessors",
        "//base",
        "//base/async",
        "//net",
        "//storage/local",
        "//testing:manual_loop",
        "//third_party:absl",
        "//third_party:grpc",
        "//third_party:gtest",
        "//tools/process",
    ],
)
