cc_library(
    name = "maintenance",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//server/app:__pkg__",
        "//server/checkpoints:__pkg__",
    ],
    deps = [
        "//base",
        "//server/engine",
        "//server/entities/actors",
        "//server/entities/groups",
        "//server/entities/jobs",
        "//server/entities/kv",
        "//server/entities/nodes",
        "//server/entities/objects",
        "//server/entities/tasks",
        "//server/entities/workers",
        "//server/schema",
    ],
)
