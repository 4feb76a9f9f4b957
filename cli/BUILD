cc_library(
    name = "cli",
    srcs = glob(
        ["*.cc"],
        exclude = ["gcsctl.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = [
        "//bench/load:__pkg__",
        "//cli/commands:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//accessors",
        "//base",
        "//base:command_line",
        "//base/async",
        "//cli/output",
        "//client",
        "//client:options",
        "//net",
        "//proto:common",
        "//proto:enums",
        "//proto:json",
        "//storage/blob:store",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

cc_binary(
    name = "gcsctl",
    srcs = ["gcsctl.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":cli",
        "//base:command_line",
        "//cli/commands",
    ],
)
