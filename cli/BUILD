cc_library(
    name = "cli",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "gcsctl.cc",
            "subprocess.cc",
        ],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["subprocess.h"],
    ),
    visibility = [
        "//bench/load:__pkg__",
        "//cli/commands:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":subprocess",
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
        "//proto:instant",
        "//proto:json",
        "//storage/blob:store",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "subprocess",
    srcs = ["subprocess.cc"],
    hdrs = ["subprocess.h"],
    visibility = ["//cli:__subpackages__"],
    deps = [
        "//base",
        "//third_party:absl",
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
