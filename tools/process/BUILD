package(default_visibility = [
    "//bench:__subpackages__",
    "//examples:__pkg__",
    "//tests:__subpackages__",
])

cc_library(
    name = "process",
    srcs = ["process.cc"],
    hdrs = ["process.h"],
    deps = [
        "//base:check",
        "//base:event_loop",
        "//base:files",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "servers",
    srcs = ["servers.cc"],
    hdrs = ["servers.h"],
    deps = [
        ":process",
        "//base:check",
        "//third_party:absl",
    ],
)
