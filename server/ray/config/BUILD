cc_library(
    name = "config",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//server/app:__pkg__",
        "//server/ray:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//proto:ray_release",
        "//server/schema",
        "//server/state",
        "//third_party:absl",
        "//third_party:json",
    ],
)
