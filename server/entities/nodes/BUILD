cc_library(
    name = "nodes",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//server/app:__pkg__",
        "//server/checkpoints:__pkg__",
        "//server/entities/tasks:__pkg__",
        "//server/maintenance:__pkg__",
        "//server/ray/heads:__pkg__",
        "//server/ray/raylet:__pkg__",
        "//server/ray/services:__pkg__",
    ],
    deps = [
        "//base",
        "//proto:node",
        "//server/engine",
        "//server/entities/common",
        "//server/schema",
    ],
)
