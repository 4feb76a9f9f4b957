cc_library(
    name = "replication",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//storage/postgres:__pkg__",
        "//storage/redis:__pkg__",
        "//storage:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//base/async",
        "//storage",
        "//third_party:absl",
    ],
)
