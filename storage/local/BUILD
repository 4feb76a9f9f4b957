cc_library(
    name = "local",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//storage:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//base/async",
        "//storage",
        "//third_party:absl",
        "//third_party:rocksdb",
    ],
)
