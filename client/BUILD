package(default_visibility = [
    "//bench/load:__pkg__",
    "//client:__subpackages__",
    "//tests:__subpackages__",
])

cc_library(
    name = "call",
    hdrs = ["call.h"],
    deps = [
        ":delivery",
        "//base:limits",
        "//base:status",
        "//proto:methods",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "connection",
    srcs = ["connection.cc"],
    hdrs = ["connection.h"],
    deps = [
        ":call",
        ":delivery",
        ":options",
        ":transport",
        "//accessors:callbacks",
        "//base:event_loop",
        "//base:random",
        "//base:status",
        "//proto:capabilities",
        "//proto:methods",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "delivery",
    srcs = ["delivery.cc"],
    hdrs = ["delivery.h"],
    deps = [
        "//accessors:callbacks",
        "//base:executor",
        "//base:mutex",
        "//third_party:absl",
    ],
)

cc_library(
    name = "engine",
    srcs = ["engine.cc"],
    hdrs = ["engine.h"],
    deps = [
        ":call",
        ":connection",
        ":heartbeats",
        ":options",
        ":watch",
        ":watches",
        "//base:event_loop",
        "//base:random",
        "//base:status",
    ],
)

cc_library(
    name = "grpc_transport",
    srcs = ["grpc_transport.cc"],
    hdrs = ["grpc_transport.h"],
    deps = [
        ":transport",
        "//base:direct_channel",
        "//base:grpc_bytes",
        "//base:grpc_loop",
        "//base:status",
        "//base:tls",
        "//base:token",
        "//third_party:absl",
        "//third_party:grpc",
    ],
)

cc_library(
    name = "heartbeats",
    srcs = ["heartbeats.cc"],
    hdrs = ["heartbeats.h"],
    deps = [
        ":connection",
        "//proto:node",
    ],
)

cc_library(
    name = "options",
    hdrs = ["options.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//base:executor",
        "//base:limits",
        "//base:tls",
        "//third_party:absl",
    ],
)

cc_library(
    name = "stub",
    hdrs = ["stub.h"],
    deps = [
        ":engine",
        "//base:status",
    ],
)

cc_library(
    name = "transport",
    hdrs = ["transport.h"],
    deps = [
        "//proto:session",
        "//third_party:absl",
    ],
)

cc_library(
    name = "watch",
    hdrs = ["watch.h"],
    deps = [
        ":delivery",
        "//accessors:subscription",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "watches",
    srcs = ["watches.cc"],
    hdrs = ["watches.h"],
    deps = [
        ":connection",
        ":watch",
        "//accessors:subscription",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "gcs_client",
    srcs = ["gcs_client.cc"],
    hdrs = ["gcs_client.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":connection",
        ":grpc_transport",
        ":options",
        "//accessors",
        "//base:bytes",
        "//base:grpc_loop",
        "//base:host_port",
        "//base:worker_thread",
        "//client/remote",
        "//third_party:absl",
    ],
)

# All that a program can use.
cc_library(
    name = "client",
    hdrs = ["gcs_client.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":gcs_client",
        "//accessors:every_accessor",
    ],
)
