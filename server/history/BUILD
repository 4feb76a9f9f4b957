REPLAY = [
    "replay.cc",
    "replay.h",
]

# Apart, because the core depends on it for a restore, while the rest depends on the core.
cc_library(
    name = "replay",
    srcs = ["replay.cc"],
    hdrs = ["replay.h"],
    visibility = [
        "//server/app:__pkg__",
        "//server/checkpoints:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//proto:common",
        "//proto:instant",
        "//storage/history",
    ],
)

cc_library(
    name = "history",
    srcs = glob(
        ["*.cc"],
        exclude = REPLAY,
    ),
    hdrs = glob(
        ["*.h"],
        exclude = REPLAY,
    ),
    visibility = [
        "//server/app:__pkg__",
        "//server/http:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":replay",
        "//base",
        "//base:command_line",
        "//base/async",
        "//proto:admin",
        "//proto:enums",
        "//proto:history",
        "//proto:instant",
        "//proto:message",
        "//server/access:identities",
        "//server/app:core",
        "//server/engine",
        "//server/entities/admin",
        "//server/entities/common",
        "//server/entities/messages",
        "//server/entities/tasks",
        "//server/native",
        "//server/ray/convert",
        "//server/schema",
        "//server/state",
        "//storage/blob:store",
        "//storage/history",
        "//third_party:absl",
    ],
)
