cc_library(
    name = "messages",
    srcs = ["messages.cc"],
    hdrs = ["messages.h"],
    visibility = [
        "//server/app:__pkg__",
        "//server/ray/pubsub:__pkg__",
    ],
    deps = [
        "//proto:message",
        "//server/engine",
        "//server/entities/common",
    ],
)
