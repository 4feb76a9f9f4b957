package(default_visibility = [
    "//cli:__pkg__",
    "//server/checkpoints:__pkg__",
    "//tests:__subpackages__",
])

cc_library(
    name = "archive",
    srcs = ["archive.cc"],
    hdrs = ["archive.h"],
    deps = [
        ":codec",
        ":manifest",
        "//base:bytes",
        "//base:status",
        "//storage/blob:digests",
        "//storage/blob:open",
        "//storage/blob:options",
        "//storage/blob:store",
        "//storage/blob:url",
        "//third_party:absl",
    ],
)

cc_library(
    name = "codec",
    srcs = ["codec.cc"],
    hdrs = ["codec.h"],
    deps = [
        "//base:bytes",
        "//base:status",
        "//storage:batch",
        "//third_party:absl",
        "//third_party:zstd",
    ],
)

cc_library(
    name = "manifest",
    srcs = ["manifest.cc"],
    hdrs = ["manifest.h"],
    deps = [
        "//base:compat",
        "//base:status",
        "//storage:batch",
        "//storage/blob:digests",
        "//storage/blob:documents",
        "//third_party:absl",
    ],
)
