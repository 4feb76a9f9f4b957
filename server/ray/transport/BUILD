cc_library(
    name = "transport",
    hdrs = glob(["*.h"]),
    visibility = [
        "//server/ray:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//server/engine",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)
