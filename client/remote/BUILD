cc_library(
    name = "remote",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//bench/load:__pkg__",
        "//client:__pkg__",
        "//testing:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//accessors",
        "//base",
        "//client/internal",
        "//third_party:absl",
    ],
)
