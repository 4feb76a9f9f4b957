# What a protocol sees of the transport.
cc_library(
    name = "call",
    srcs = [
        "grpc_call.cc",
        "server_call.cc",
    ],
    hdrs = [
        "grpc_call.h",
        "listen_options.h",
        "protocol.h",
        "server_call.h",
    ],
    visibility = [
        "//bench/load:__pkg__",
        "//server/app:__pkg__",
        "//server/http:__pkg__",
        "//server/native:__pkg__",
        "//server/ray/raylet:__pkg__",
        "//server/ray/transport:__pkg__",
        "//server/ray:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//net",
        "//server/engine",
        "//third_party:absl",
        "//third_party:grpc",
    ],
)

cc_library(
    name = "transport",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "grpc_call.cc",
            "server_call.cc",
        ],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = [
            "grpc_call.h",
            "listen_options.h",
            "protocol.h",
            "server_call.h",
        ],
    ),
    visibility = [
        "//server/app:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":call",
        "//base",
        "//base/async",
        "//net",
        "//proto:capabilities",
        "//proto:grpc_health",
        "//proto:grpc_reflection",
        "//proto:methods",
        "//proto:session",
        "//server/engine",
        "//server/native",
        "//third_party:absl",
        "//third_party:grpc",
        "//third_party:protobuf",
    ],
)
