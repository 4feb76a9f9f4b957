cc_library(
    name = "common",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//server:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//proto:common",
        "//server/engine",
        "//server/schema",
        "//server/state",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)
