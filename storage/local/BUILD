# Apart, so that the server for users' tests needs no RocksDB.
cc_library(
    name = "memory",
    srcs = ["memory_backend.cc"],
    hdrs = ["memory_backend.h"],
    visibility = ["//testing:__pkg__"],
    deps = [
        "//base",
        "//base/async",
        "//storage",
        "//third_party:absl",
    ],
)

cc_library(
    name = "local",
    srcs = glob(
        ["*.cc"],
        exclude = ["memory_backend.cc"],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["memory_backend.h"],
    ),
    visibility = [
        "//storage:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":memory",
        "//base",
        "//base/async",
        "//storage",
        "//third_party:absl",
        "//third_party:rocksdb",
    ],
)
