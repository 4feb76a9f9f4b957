package(default_visibility = [
    "//server:__pkg__",
    "//tests:__subpackages__",
])

cc_library(
    name = "flags",
    srcs = ["flags.cc"],
    hdrs = ["flags.h"],
    deps = [
        ":settings",
        "//base:command_line",
        "//base:status",
        "//storage/checkpoint:archive",
        "//third_party:absl",
    ],
)

cc_library(
    name = "restorer",
    srcs = ["restorer.cc"],
    hdrs = ["restorer.h"],
    deps = [
        ":settings",
        "//base:log",
        "//base:mutex",
        "//base:worker_thread",
        "//server/control:restoration",
        "//storage/checkpoint:archive",
    ],
)

cc_library(
    name = "settings",
    hdrs = ["settings.h"],
    deps = [
        "//storage/blob:url",
        "//third_party:absl",
    ],
)

cc_library(
    name = "writer",
    srcs = ["writer.cc"],
    hdrs = ["writer.h"],
    deps = [
        ":settings",
        "//base:bytes",
        "//base:log",
        "//base:status",
        "//base:worker_thread",
        "//server/control:checkpoints",
        "//server/control:world",
        "//server/state:snapshot",
        "//storage/checkpoint:archive",
    ],
)
