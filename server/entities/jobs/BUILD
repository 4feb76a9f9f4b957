cc_library(
    name = "jobs",
    srcs = ["jobs.cc"],
    hdrs = ["jobs.h"],
    visibility = [
        "//server/app:__pkg__",
        "//server/checkpoints:__pkg__",
        "//server/entities/actors:__pkg__",
        "//server/maintenance:__pkg__",
        "//server/ray/migrate:__pkg__",
        "//server/ray/services:__pkg__",
    ],
    deps = [
        "//proto:job",
        "//server/engine",
        "//server/entities/common",
        "//server/schema",
    ],
)
