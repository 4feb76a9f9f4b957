# The library for applications: open.h, store.h and transfer.h.
cc_library(
    name = "blob",
    srcs = ["open.cc"],
    hdrs = ["open.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":store",
        "//base",
        "//storage/blob/aws",
        "//storage/blob/file",
        "//storage/blob/google",
        "//third_party:absl",
    ],
)

cc_library(
    name = "store",
    srcs = glob(
        ["*.cc"],
        exclude = ["open.cc"],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["open.h"],
    ),
    visibility = [
        "//cli:__subpackages__",
        "//server/checkpoints:__pkg__",
        "//server/history:__pkg__",
        "//storage:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//third_party:absl",
    ],
)
