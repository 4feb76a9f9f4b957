cc_library(
    name = "history",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//server/checkpoints:__pkg__",
        "//server/history:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//storage",
        "//storage/blob",
        "//storage/blob:store",
        "//third_party:absl",
        "//third_party:zstd",
    ],
)
