cc_library(
    name = "state",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//server:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//base/async",
        "//proto:common",
        "//storage",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)
