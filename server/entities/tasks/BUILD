cc_library(
    name = "tasks",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//server/app:__pkg__",
        "//server/history:__pkg__",
        "//server/maintenance:__pkg__",
    ],
    deps = [
        "//base/async",
        "//proto:enums",
        "//proto:task",
        "//server/engine",
        "//server/entities/common",
        "//server/entities/nodes",
        "//server/schema",
    ],
)
