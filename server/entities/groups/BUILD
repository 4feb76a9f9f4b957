cc_library(
    name = "groups",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//server/app:__pkg__",
        "//server/maintenance:__pkg__",
        "//server/ray/migrate:__pkg__",
        "//server/ray/services:__pkg__",
        "//server/scheduler:__pkg__",
    ],
    deps = [
        "//proto:command",
        "//proto:group",
        "//server/engine",
        "//server/entities/common",
        "//server/schema",
    ],
)
