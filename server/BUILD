cc_library(
    name = "flags",
    srcs = ["flags.cc"],
    hdrs = ["flags.h"],
    deps = [
        ":settings",
        "//base:command_line",
        "//base:environment",
        "//base:files",
        "//base:status",
        "//server/checkpoints:flags",
    ],
)

cc_binary(
    name = "gcsd",
    srcs = ["gcsd.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":flags",
        ":logging",
        ":ray_flags",
        ":server",
        "//base:program",
        "//third_party:jemalloc",
    ],
)

cc_library(
    name = "logging",
    srcs = ["logging.cc"],
    hdrs = ["logging.h"],
    visibility = [
        "//server/ray:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base:event_loop",
        "//base:log",
        "//base:mutex",
        "//base:terminal_text",
        "//third_party:absl",
        "//third_party:grpc",
        "//third_party:json",
    ],
)

cc_library(
    name = "ray_flags",
    srcs = ["ray_flags.cc"],
    hdrs = ["ray_flags.h"],
    deps = [
        ":flags",
        ":settings",
        "//base:bytes",
        "//base:environment",
        "//base:log",
        "//base:status",
        "//server/checkpoints:flags",
        "//server/ray:logs",
        "//server/ray:token",
        "//third_party:absl",
    ],
)

cc_library(
    name = "server",
    srcs = ["server.cc"],
    hdrs = ["server.h"],
    deps = [
        ":settings",
        "//base:files",
        "//base:log",
        "//base:program",
        "//base:status",
        "//base:worker_thread",
        "//server/checkpoints:restorer",
        "//server/checkpoints:writer",
        "//server/control:core",
        "//server/http:http_server",
        "//server/ray:front",
        "//server/ray:stock_redis",
        "//server/rpc:dispatcher",
        "//server/rpc:grpc_server",
        "//storage:open",
        "//third_party:absl",
    ],
)

cc_library(
    name = "settings",
    hdrs = ["settings.h"],
    deps = [
        "//server/checkpoints:settings",
        "//server/control:options",
        "//server/ray:front_options",
        "//server/rpc:listen_options",
        "//storage:store_url",
    ],
)
