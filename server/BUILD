cc_binary(
    name = "gcsd",
    srcs = ["gcsd.cc"],
    visibility = ["//visibility:public"],
    deps = [
        "//base:command_line",
        "//server/app",
        "//third_party:jemalloc",
    ],
)
