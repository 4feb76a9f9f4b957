cc_library(
    name = "checkpoint",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//cli/commands:__pkg__",
        "//server/checkpoints:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//storage",
        "//storage/blob",
        "//storage/blob:store",
        "//storage/blob/http",
        "//third_party:absl",
        "//third_party:zstd",
    ],
)
