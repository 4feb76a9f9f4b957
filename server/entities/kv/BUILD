cc_library(
    name = "kv",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//server/app:__pkg__",
        "//server/checkpoints:__pkg__",
        "//server/maintenance:__pkg__",
        "//server/native:__pkg__",
        "//server/ray/convert:__pkg__",
        "//server/ray/migrate:__pkg__",
        "//server/ray/services:__pkg__",
        "//server/ray:__pkg__",
    ],
    deps = [
        "//proto:kv",
        "//server/engine",
        "//server/entities/common",
        "//server/schema",
        "//third_party:absl",
    ],
)
