cc_library(
    name = "engine",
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
        "//proto:methods",
        "//proto:stored",
        "//server/schema",
        "//server/state",
        "//storage",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)
