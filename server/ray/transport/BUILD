cc_library(
    name = "transport",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//server/app:__pkg__",
        "//server/ray:__subpackages__",
    ],
    deps = [
        "//base",
        "//net",
        "//proto:methods",
        "//server/engine",
        "//server/ray/config",
        "//server/ray/convert",
        "//server/transport:call",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)
