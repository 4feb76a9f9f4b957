cc_library(
    name = "admin",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//server/app:__pkg__",
        "//server/history:__pkg__",
        "//server/checkpoints:__pkg__",
        "//server/http:__pkg__",
    ],
    deps = [
        "//base",
        "//proto:admin",
        "//proto:enums",
        "//server/engine",
        "//server/entities/common",
        "//server/schema",
        "//server/state",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)
