package(default_visibility = [
    "//server:__pkg__",
    "//server/ray:__subpackages__",
    "//tests:__subpackages__",
])

cc_library(
    name = "caller",
    srcs = ["caller.cc"],
    hdrs = ["caller.h"],
    deps = [
        ":dispatcher",
        "//server/control:large_values",
    ],
)

cc_library(
    name = "dispatcher",
    hdrs = ["dispatcher.h"],
    deps = [
        "//server/control:core",
        "//third_party:absl",
    ],
)

cc_library(
    name = "grpc_server",
    srcs = ["grpc_server.cc"],
    hdrs = ["grpc_server.h"],
    deps = [
        ":handlers",
        ":listen_options",
        ":protocol",
        ":standard_services",
        "//base:bytes",
        "//base:files",
        "//base:grpc_loop",
        "//base:token",
        "//third_party:absl",
        "//third_party:grpc",
    ],
)

cc_library(
    name = "handlers",
    srcs = ["handlers.cc"],
    hdrs = ["handlers.h"],
    deps = [
        ":dispatcher",
        ":server_call",
        ":session",
        "//base:grpc_bytes",
        "//server/control:checks",
        "//third_party:absl",
    ],
)

cc_library(
    name = "server_call",
    srcs = ["server_call.cc"],
    hdrs = ["server_call.h"],
    deps = [
        "//base:grpc_loop",
        "//third_party:absl",
        "//third_party:grpc",
    ],
)

cc_library(
    name = "session",
    srcs = ["session.cc"],
    hdrs = ["session.h"],
    deps = [
        ":caller",
        ":subscription",
        "//proto:session",
        "//server/control:checks",
    ],
)

cc_library(
    name = "standard_services",
    srcs = ["standard_services.cc"],
    hdrs = ["standard_services.h"],
    deps = [
        ":server_call",
        "//base:bytes",
        "//base:grpc_bytes",
        "//base:status",
        "//third_party:grpc_health",
        "//third_party:grpc_reflection",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "subscription",
    hdrs = ["subscription.h"],
    deps = ["//server/control:world"],
)

cc_library(
    name = "listen_options",
    hdrs = ["listen_options.h"],
    deps = [
        "//base:host_port",
        "//base:limits",
        "//base:tls",
        "//third_party:absl",
    ],
)

cc_library(
    name = "protocol",
    hdrs = ["protocol.h"],
    deps = [":server_call"],
)
