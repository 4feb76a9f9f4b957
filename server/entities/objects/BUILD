cc_library(
    name = "objects",
    srcs = ["objects.cc"],
    hdrs = ["objects.h"],
    visibility = [
        "//server/app:__pkg__",
        "//server/maintenance:__pkg__",
    ],
    deps = [
        "//proto:object",
        "//server/engine",
        "//server/entities/common",
        "//server/schema",
    ],
)
