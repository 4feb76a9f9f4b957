cc_library(
    name = "native",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//server/app:__pkg__",
        "//server/transport:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//base/async",
        "//net",
        "//proto:session",
        "//server/engine",
        "//server/entities/common",
        "//server/transport:call",
        "//third_party:absl",
    ],
)
