cc_library(
    name = "aws",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//storage/blob:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//storage/blob:store",
        "//storage/blob/http",
        "//third_party:absl",
    ],
)
