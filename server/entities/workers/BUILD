cc_library(
    name = "workers",
    srcs = ["workers.cc"],
    hdrs = ["workers.h"],
    visibility = [
        "//server/app:__pkg__",
        "//server/checkpoints:__pkg__",
        "//server/maintenance:__pkg__",
        "//server/ray/raylet:__pkg__",
        "//server/ray/services:__pkg__",
        "//server/scheduler:__pkg__",
    ],
    deps = [
        "//proto:worker",
        "//server/engine",
        "//server/entities/common",
        "//server/schema",
    ],
)
