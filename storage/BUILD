# Apart, since the backends depend on the library below.
cc_library(
    name = "open",
    srcs = ["open.cc"],
    hdrs = ["open.h"],
    visibility = [
        "//server/app:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":storage",
        "//base",
        "//base/async",
        "//storage/local",
        "//storage/postgres",
        "//storage/redis",
        "//storage/replication",
        "//third_party:absl",
    ],
)

cc_library(
    name = "storage",
    srcs = ["store_url.cc"],
    hdrs = glob(
        ["*.h"],
        exclude = ["open.h"],
    ),
    visibility = [
        "//server/app:__pkg__",
        "//server/engine:__pkg__",
        "//server/ray/migrate:__pkg__",
        "//server/scheduler:__pkg__",
        "//server/state:__pkg__",
        "//storage:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//third_party:absl",
    ],
)
