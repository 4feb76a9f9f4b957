package(default_visibility = [
    "//server:__subpackages__",
    "//tests:__subpackages__",
])

cc_library(
    name = "backend",
    hdrs = ["backend.h"],
    deps = [
        ":batch",
        "//third_party:absl",
    ],
)

cc_library(
    name = "batch",
    hdrs = ["batch.h"],
    deps = [
        "//base:limits",
        "//third_party:absl",
    ],
)

cc_library(
    name = "commit_thread",
    srcs = ["commit_thread.cc"],
    hdrs = ["commit_thread.h"],
    deps = [
        ":backend",
        "//base:executor",
        "//base:mutex",
        "//third_party:absl",
    ],
)

cc_library(
    name = "disk_backend",
    srcs = ["disk_backend.cc"],
    hdrs = ["disk_backend.h"],
    deps = [
        ":backend",
        ":commit_thread",
        ":format",
        "//base:executor",
        "//base:files",
        "//third_party:absl",
        "//third_party:rocksdb",
    ],
)

cc_library(
    name = "format",
    hdrs = ["format.h"],
    deps = [
        ":batch",
        "//base:bytes",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "memory_backend",
    srcs = ["memory_backend.cc"],
    hdrs = ["memory_backend.h"],
    deps = [
        ":backend",
        "//base:event_loop",
    ],
)

cc_library(
    name = "open",
    srcs = ["open.cc"],
    hdrs = ["open.h"],
    deps = [
        ":backend",
        ":disk_backend",
        ":memory_backend",
        ":redis_backend",
        ":store_url",
        "//base:event_loop",
        "//base:random",
        "//base:status",
    ],
)

cc_library(
    name = "redis_backend",
    srcs = ["redis_backend.cc"],
    hdrs = ["redis_backend.h"],
    deps = [
        ":backend",
        ":commit_thread",
        ":format",
        ":redis_connection",
        ":redis_scripts",
        ":store_url",
        "//base:event_loop",
        "//base:executor",
        "//base:random",
        "//third_party:absl",
    ],
)

cc_library(
    name = "redis_connection",
    srcs = ["redis_connection.cc"],
    hdrs = ["redis_connection.h"],
    deps = [
        ":socket",
        ":store_url",
        "//base:limits",
        "//base:status",
        "//third_party:absl",
        "//third_party:hiredis",
    ],
)

cc_library(
    name = "redis_scripts",
    hdrs = ["redis_scripts.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "store_url",
    srcs = ["store_url.cc"],
    hdrs = ["store_url.h"],
    deps = [
        "//base:bytes",
        "//base:host_port",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "socket",
    srcs = ["socket.cc"],
    hdrs = ["socket.h"],
    deps = [
        ":store_url",
        "//base:files",
        "//base:host_port",
        "//base:status",
        "//third_party:absl",
        "//third_party:openssl",
    ],
)
