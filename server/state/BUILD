package(default_visibility = [
    "//server/checkpoints:__pkg__",
    "//server/control:__pkg__",
    "//server/http:__pkg__",
    "//server/ray:__pkg__",
    "//server/rpc:__pkg__",
    "//tests:__subpackages__",
])

cc_library(
    name = "change_log",
    srcs = ["change_log.cc"],
    hdrs = ["change_log.h"],
    deps = [
        ":feed",
        ":table",
        "//proto:common",
    ],
)

cc_library(
    name = "committer",
    srcs = ["committer.cc"],
    hdrs = ["committer.h"],
    deps = [
        ":database",
        ":stored",
        "//base:event_loop",
        "//base:histogram",
        "//base:status",
        "//storage:backend",
    ],
)

cc_library(
    name = "database",
    srcs = ["database.cc"],
    hdrs = ["database.h"],
    deps = [
        ":view",
        "//base:bytes",
        "//base:executor",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "feed",
    srcs = ["feed.cc"],
    hdrs = ["feed.h"],
    deps = [
        "//base:executor",
        "//proto:common",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "row",
    srcs = ["row.cc"],
    hdrs = ["row.h"],
    deps = [
        "//base:bytes",
        "//storage:batch",
        "//third_party:absl",
    ],
)

cc_library(
    name = "row_tree",
    srcs = ["row_tree.cc"],
    hdrs = ["row_tree.h"],
    deps = [
        ":row",
        ":sorted_run",
        "//third_party:absl",
    ],
)

cc_library(
    name = "snapshot",
    srcs = ["snapshot.cc"],
    hdrs = ["snapshot.h"],
    deps = [
        ":database",
        ":stored",
        "//storage:batch",
    ],
)

cc_library(
    name = "stored",
    srcs = ["stored.cc"],
    hdrs = ["stored.h"],
    deps = [
        ":database",
        "//base:bytes",
        "//base:status",
        "//storage:batch",
    ],
)

cc_library(
    name = "table",
    hdrs = ["table.h"],
    deps = [
        ":row",
        "//base:check",
    ],
)

cc_library(
    name = "transaction",
    srcs = ["transaction.cc"],
    hdrs = ["transaction.h"],
    deps = [
        ":database",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "view",
    srcs = ["view.cc"],
    hdrs = ["view.h"],
    deps = [
        ":row_tree",
        ":table",
        "//third_party:absl",
    ],
)

cc_library(
    name = "watch_hub",
    srcs = ["watch_hub.cc"],
    hdrs = ["watch_hub.h"],
    deps = [
        ":change_log",
        ":database",
        ":feed",
        "//base:event_loop",
        "//third_party:absl",
    ],
)

cc_library(
    name = "sorted_run",
    srcs = ["sorted_run.cc"],
    hdrs = ["sorted_run.h"],
    deps = [
        ":row",
        "//third_party:absl",
    ],
)
