cc_binary(
    name = "checkpoint",
    srcs = ["checkpoint.cc"],
    data = ["//server:gcsd"],
    deps = [
        "//accessors",
        "//base",
        "//base:command_line",
        "//base/async",
        "//client",
        "//third_party:absl",
        "//tools/process",
    ],
)

cc_binary(
    name = "takeover",
    srcs = ["takeover.cc"],
    data = ["//server:gcsd"],
    deps = [
        "//accessors",
        "//base",
        "//base:command_line",
        "//base/async",
        "//client",
        "//third_party:absl",
        "//tools/process",
    ],
)
