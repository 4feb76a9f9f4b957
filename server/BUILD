cc_library(
    name = "flags",
    srcs = ["flags.cc"],
    hdrs = ["flags.h"],
    deps = [
        "//base:command_line",
        "//base:environment",
        "//base:files",
        "//base:status",
        "//server/control:options",
        "//server/rpc:listen_options",
        "//storage:store_url",
    ],
)

cc_binary(
    name = "gcsd",
    srcs = ["gcsd.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":flags",
        "//base:log",
        "//base:program",
        "//base:status",
        "//base:worker_thread",
        "//server/control:core",
        "//server/rpc:dispatcher",
        "//server/rpc:grpc_server",
        "//storage:open",
        "//third_party:jemalloc",
    ],
)
