cc_library(
    name = "postgres",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//storage:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//base/async",
        "//storage",
        "//storage/replication",
        "//third_party:absl",
        "//third_party:pq",
    ],
)
