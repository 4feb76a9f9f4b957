package(default_testonly = True)

exports_files(["tsan.supp"])

cc_library(
    name = "cluster",
    srcs = [
        "cluster_test.cc",
        "scheduler_test.cc",
        "test_network.cc",
    ],
    hdrs = [
        "cluster_test.h",
        "scheduler_test.h",
        "test_network.h",
    ],
    copts = ["-O0"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        ":support",
        "//accessors",
        "//base/async",
        "//client:options",
        "//client/internal",
        "//client/remote",
        "//server/engine",
        "//server/native",
        "//third_party:absl",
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
    hdrs = glob(
        ["*.h"],
        exclude = [
            "cluster_test.h",
            "live_store.h",
            "scheduler_test.h",
            "test_network.h",
        ],
    ),
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//accessors",
        "//base",
        "//base/async",
        "//net",
        "//storage/local",
        "//third_party:absl",
        "//third_party:grpc",
        "//third_party:gtest",
        "//tools/process",
    ],
)
