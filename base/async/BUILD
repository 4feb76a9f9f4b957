cc_library(
    name = "async",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//bench/load:__pkg__",
        "//bench:__pkg__",
        "//cli/output:__pkg__",
        "//cli:__pkg__",
        "//client/internal:__pkg__",
        "//client:__pkg__",
        "//net:__pkg__",
        "//server:__subpackages__",
        "//storage:__subpackages__",
        "//testing:__pkg__",
        "//tests:__subpackages__",
        "//tools/process:__pkg__",
    ],
    deps = [
        "//base",
        "//third_party:absl",
    ],
)
