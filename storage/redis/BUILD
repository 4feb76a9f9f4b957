cc_library(
    name = "redis",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//server/ray/migrate:__pkg__",
        "//storage:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//base/async",
        "//storage",
        "//storage/replication",
        "//third_party:absl",
        "//third_party:hiredis",
        "//third_party:openssl",
    ],
)
