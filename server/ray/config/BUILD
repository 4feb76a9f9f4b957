cc_library(
    name = "config",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//server/app:__pkg__",
        "//server/ray/pubsub:__pkg__",
        "//server/ray/raylet:__pkg__",
        "//server/ray:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//proto:ray_release",
        "//third_party:absl",
        "//third_party:json",
    ],
)
