package(default_visibility = ["//visibility:public"])

cc_library(
    name = "bytes",
    srcs = ["bytes.cc"],
    hdrs = ["bytes.h"],
    deps = [
        ":check",
        ":compat",
        ":status",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "check",
    hdrs = ["check.h"],
)

cc_library(
    name = "event_loop",
    srcs = ["event_loop.cc"],
    hdrs = ["event_loop.h"],
    deps = [
        ":executor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "executor",
    hdrs = ["executor.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "files",
    srcs = ["files.cc"],
    hdrs = ["files.h"],
    deps = [
        ":limits",
        ":status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "grpc_bytes",
    srcs = ["grpc_bytes.cc"],
    hdrs = ["grpc_bytes.h"],
    visibility = [
        "//bench/load:__pkg__",
        "//client:__pkg__",
        "//server:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//third_party:grpc",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "grpc_loop",
    srcs = ["grpc_loop.cc"],
    hdrs = ["grpc_loop.h"],
    visibility = [
        "//bench/load:__pkg__",
        "//client:__pkg__",
        "//server:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":event_loop",
        ":mutex",
        "//third_party:absl",
        "//third_party:grpc",
    ],
)

cc_library(
    name = "histogram",
    hdrs = ["histogram.h"],
)

cc_library(
    name = "host_port",
    srcs = ["host_port.cc"],
    hdrs = ["host_port.h"],
    deps = [
        ":bytes",
        ":status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "limits",
    hdrs = ["limits.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "log",
    srcs = ["log.cc"],
    hdrs = ["log.h"],
    deps = [
        "//third_party:absl",
    ],
)

cc_library(
    name = "mutex",
    hdrs = ["mutex.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "random",
    hdrs = ["random.h"],
)

cc_library(
    name = "status",
    hdrs = ["status.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "strand",
    srcs = ["strand.cc"],
    hdrs = ["strand.h"],
    deps = [
        ":event_loop",
        ":executor",
        ":mutex",
        "//third_party:absl",
    ],
)

cc_library(
    name = "terminal_text",
    srcs = ["terminal_text.cc"],
    hdrs = ["terminal_text.h"],
    deps = [
        ":bytes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "version",
    hdrs = ["version.h"],
)

cc_library(
    name = "worker_thread",
    srcs = ["worker_thread.cc"],
    hdrs = ["worker_thread.h"],
    deps = [
        ":executor",
        ":mutex",
    ],
)

cc_library(
    name = "command_line",
    srcs = ["command_line.cc"],
    hdrs = ["command_line.h"],
    deps = [
        ":bytes",
        ":environment",
        ":status",
        ":terminal_text",
        ":version",
        "//third_party:absl",
        "//third_party:cli11",
    ],
)

cc_library(
    name = "program",
    hdrs = ["program.h"],
    deps = [
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "environment",
    hdrs = ["environment.h"],
)

cc_library(
    name = "tls",
    srcs = [
        "pem_files.cc",
        "pem_files.h",
        "server_tls.cc",
        "tls.cc",
    ],
    hdrs = ["tls.h"],
    deps = [
        ":environment",
        ":files",
        ":host_certificates",
        ":mutex",
        ":status",
        "//third_party:absl",
        "//third_party:grpc",
        "//third_party:openssl",
    ],
)

cc_library(
    name = "token",
    srcs = ["token.cc"],
    hdrs = ["token.h"],
    deps = [
        ":status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "later",
    hdrs = ["later.h"],
    deps = [":event_loop"],
)

cc_library(
    name = "ray_release",
    srcs = ["ray_release.cc"],
    hdrs = ["ray_release.h"],
    deps = [
        ":bytes",
        ":files",
        ":status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "direct_channel",
    hdrs = ["direct_channel.h"],
    deps = ["//third_party:grpc"],
)

cc_library(
    name = "compat",
    hdrs = ["compat.h"],
    deps = [
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "host_certificates",
    srcs = ["host_certificates.cc"],
    hdrs = ["host_certificates.h"],
    deps = [":environment"],
)
