cc_library(
    name = "http",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//server/kubernetes:__pkg__",
        "//storage/blob/aws:__pkg__",
        "//storage/blob/google:__pkg__",
        "//storage/checkpoint:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//storage/blob:store",
        "//third_party:absl",
        "//third_party:curl",
        "//third_party:isal",
        "//third_party:json",
        "//third_party:openssl",
        "//third_party:pugixml",
    ],
)
