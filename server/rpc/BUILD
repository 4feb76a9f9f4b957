package(default_visibility = [
    "//server:__pkg__",
    "//server/http:__pkg__",
    "//server/ray:__subpackages__",
    "//tests:__subpackages__",
])

cc_library(
    name = "access",
    srcs = ["access.cc"],
    hdrs = ["access.h"],
    deps = [
        "//base:status",
        "//server/control:rule",
        "//third_party:absl",
    ],
)

cc_library(
    name = "caller",
    srcs = ["caller.cc"],
    hdrs = ["caller.h"],
    deps = [
        ":access",
        ":dispatcher",
        "//server/control:large_values",
        "//server/control:quota",
    ],
)

cc_library(
    name = "dispatcher",
    hdrs = ["dispatcher.h"],
    deps = [
        ":pacer",
        "//proto:session",
        "//server/control:core",
        "//third_party:absl",
    ],
)

cc_library(
    name = "forwarder",
    srcs = ["forwarder.cc"],
    hdrs = ["forwarder.h"],
    deps = [
        ":server_call",
        "//base:direct_channel",
        "//base:grpc_bytes",
        "//base:grpc_loop",
        "//base:log",
        "//base:status",
        "//base:tls",
        "//base:token",
        "//third_party:absl",
        "//third_party:grpc",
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
        ":standby",
        "//base:bytes",
        "//base:files",
        "//base:grpc_bytes",
        "//base:grpc_loop",
        "//base:token",
        "//proto:methods",
        "//third_party:absl",
        "//third_party:grpc",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "handlers",
    srcs = ["handlers.cc"],
    hdrs = ["handlers.h"],
    deps = [
        ":access",
        ":dispatcher",
        ":server_call",
        ":session",
        "//base:grpc_bytes",
        "//server/control:checks",
        "//third_party:absl",
    ],
)

cc_library(
    name = "lobby",
    srcs = ["lobby.cc"],
    hdrs = ["lobby.h"],
    deps = [
        "//base:event_loop",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "pacer",
    hdrs = ["pacer.h"],
    deps = ["//base:event_loop"],
)

cc_library(
    name = "server_call",
    visibility = [
        "//bench/load:__pkg__",
        "//server:__subpackages__",
    ],
    srcs = ["server_call.cc"],
    hdrs = ["server_call.h"],
    deps = [
        "//base:check",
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
        "//proto:grpc_health",
        "//proto:grpc_reflection",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "standby",
    srcs = ["standby.cc"],
    hdrs = ["standby.h"],
    deps = [
        ":forwarder",
        ":lobby",
        ":server_call",
        "//base:grpc_bytes",
        "//base:limits",
        "//base:status",
        "//proto:capabilities",
        "//proto:session",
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
