cc_library(
    name = "recipes",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//accessors",
        "//base",
        "//third_party:absl",
    ],
)

filegroup(
    name = "public_headers",
    srcs = [
        "barrier.h",
        "cache.h",
        "counter.h",
        "lock.h",
    ],
    visibility = ["//:__pkg__"],
)
