cc_library(
    name = "output",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//cli/commands:__pkg__",
        "//cli:__pkg__",
    ],
    deps = [
        "//accessors",
        "//base",
        "//base/async",
        "//proto:json",
        "//storage/blob:store",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)
