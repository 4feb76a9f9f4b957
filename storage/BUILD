package(default_visibility = [
    "//server:__subpackages__",
    "//storage/checkpoint:__pkg__",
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
        ":redis_store",
        ":replica",
        ":store_url",
        "//base:event_loop",
        "//base:random",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "redis_connection",
    srcs = ["redis_connection.cc"],
    hdrs = ["redis_connection.h"],
    deps = [
        ":redis_link",
        ":redis_sentinels",
        ":store_url",
        "//base:bytes",
        "//base:event_loop",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "redis_layout",
    srcs = ["redis_layout.cc"],
    hdrs = ["redis_layout.h"],
    deps = [
        ":format",
        ":redis_link",
        ":shared_store",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "redis_link",
    srcs = ["redis_link.cc"],
    hdrs = ["redis_link.h"],
    deps = [
        ":socket",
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
    name = "redis_sentinels",
    srcs = ["redis_sentinels.cc"],
    hdrs = ["redis_sentinels.h"],
    deps = [
        ":redis_link",
        ":store_url",
        "//base:bytes",
        "//base:event_loop",
        "//base:files",
        "//base:mutex",
        "//base:status",
        "//base:strand",
        "//third_party:absl",
    ],
)

cc_library(
    name = "redis_store",
    srcs = ["redis_store.cc"],
    hdrs = ["redis_store.h"],
    deps = [
        ":redis_connection",
        ":redis_layout",
        ":redis_scripts",
        ":shared_store",
        ":store_url",
        "//base:bytes",
        "//base:event_loop",
        "//base:log",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "replica",
    srcs = ["replica.cc"],
    hdrs = ["replica.h"],
    deps = [
        ":backend",
        ":shared_store",
        ":timing",
        ":trail",
        ":vigil",
        "//base:event_loop",
        "//base:executor",
        "//base:log",
        "//base:mutex",
        "//base:status",
        "//base:strand",
    ],
)

cc_library(
    name = "shared_store",
    hdrs = ["shared_store.h"],
    deps = [
        ":backend",
        "//third_party:absl",
    ],
)

cc_library(
    name = "store_url",
    srcs = ["store_url.cc"],
    hdrs = ["store_url.h"],
    deps = [
        ":timing",
        "//base:bytes",
        "//base:files",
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
        "//base:host_certificates",
        "//base:host_port",
        "//base:status",
        "//third_party:absl",
        "//third_party:openssl",
    ],
)

cc_library(
    name = "timing",
    hdrs = ["timing.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "trail",
    srcs = ["trail.cc"],
    hdrs = ["trail.h"],
    deps = [":shared_store"],
)

cc_library(
    name = "vigil",
    srcs = ["vigil.cc"],
    hdrs = ["vigil.h"],
    deps = [
        ":shared_store",
        ":timing",
        ":trail",
        "//third_party:absl",
    ],
)
