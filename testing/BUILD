cc_library(
    name = "manual_loop",
    hdrs = ["manual_loop.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//base",
        "//base/async",
    ],
)

cc_library(
    name = "test_network",
    srcs = ["test_network.cc"],
    hdrs = ["test_network.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//base/async",
        "//client/internal",
        "//server/native",
    ],
)

cc_library(
    name = "testing",
    srcs = ["test_server.cc"],
    hdrs = ["test_server.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":manual_loop",
        ":test_network",
        "//base",
        "//base/async",
        "//client",
        "//client/internal",
        "//client/remote",
        "//server/app:core",
        "//storage/local:memory",
        "//third_party:absl",
    ],
)

filegroup(
    name = "public_headers",
    srcs = ["test_server.h"],
    visibility = ["//:__pkg__"],
)
