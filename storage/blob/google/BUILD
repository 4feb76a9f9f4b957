cc_library(
    name = "google",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//storage/blob:__pkg__"],
    deps = [
        "//base",
        "//storage/blob:store",
        "//storage/blob/http",
        "//third_party:absl",
        "//third_party:json",
        "//third_party:jwt",
    ],
)
