cc_library(
    name = "messages",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//server/app:__pkg__",
        "//server/history:__pkg__",
        "//server/ray/pubsub:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//base/async",
        "//proto:message",
        "//server/engine",
        "//server/entities/common",
        "//server/state",
        "//third_party:absl",
    ],
)
