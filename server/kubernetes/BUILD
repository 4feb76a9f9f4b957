cc_library(
    name = "kubernetes",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//server/app:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//base/async",
        "//net",
        "//server/transport:call",
        "//storage/blob/http",
        "//third_party:absl",
        "//third_party:json",
    ],
)
