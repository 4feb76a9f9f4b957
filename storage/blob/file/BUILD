cc_library(
    name = "file",
    srcs = ["file_store.cc"],
    hdrs = ["file_store.h"],
    visibility = ["//storage/blob:__pkg__"],
    deps = [
        "//base",
        "//storage/blob:store",
    ],
)
