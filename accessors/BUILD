package(default_visibility = ["//visibility:public"])

cc_library(
    name = "accessors",
    hdrs = ["accessors.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "actor_info_accessor",
    srcs = ["actor_info_accessor.cc"],
    hdrs = ["actor_info_accessor.h"],
    deps = [
        ":first_outcome",
        ":subscription",
        "//proto:actor",
    ],
)

cc_library(
    name = "admin_accessor",
    hdrs = ["admin_accessor.h"],
    deps = [
        ":callbacks",
        "//proto:admin",
    ],
)

cc_library(
    name = "await",
    hdrs = ["await.h"],
    deps = [
        ":callbacks",
        "//base:mutex",
    ],
)

cc_library(
    name = "callbacks",
    srcs = ["callbacks.cc"],
    hdrs = ["callbacks.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "channel_accessor",
    hdrs = ["channel_accessor.h"],
    deps = [
        ":subscription",
        "//proto:message",
    ],
)

cc_library(
    name = "error_info_accessor",
    hdrs = ["error_info_accessor.h"],
    deps = [
        ":subscription",
        "//proto:message",
    ],
)

cc_library(
    name = "job_info_accessor",
    hdrs = ["job_info_accessor.h"],
    deps = [
        ":subscription",
        "//proto:job",
    ],
)

cc_library(
    name = "key_transaction",
    srcs = ["key_transaction.cc"],
    hdrs = ["key_transaction.h"],
    deps = [
        ":callbacks",
        "//proto:kv",
        "//third_party:absl",
    ],
)

cc_library(
    name = "key_value_accessor",
    hdrs = ["key_value_accessor.h"],
    deps = [
        ":key_transaction",
        ":subscription",
        "//proto:kv",
    ],
)

cc_library(
    name = "membership",
    srcs = ["membership.cc"],
    hdrs = ["membership.h"],
    deps = [
        ":subscription",
        "//base:mutex",
        "//proto:node",
        "//third_party:absl",
    ],
)

cc_library(
    name = "node_info_accessor",
    hdrs = ["node_info_accessor.h"],
    deps = [
        ":membership",
        ":subscription",
        "//proto:node",
        "//third_party:absl",
    ],
)

cc_library(
    name = "object_info_accessor",
    hdrs = ["object_info_accessor.h"],
    deps = [
        ":subscription",
        "//proto:object",
    ],
)

cc_library(
    name = "subscription",
    hdrs = ["subscription.h"],
    deps = [
        ":callbacks",
        "//proto:common",
    ],
)

cc_library(
    name = "task_info_accessor",
    hdrs = ["task_info_accessor.h"],
    deps = [
        ":subscription",
        "//proto:task",
        "//third_party:absl",
    ],
)

cc_library(
    name = "worker_info_accessor",
    hdrs = ["worker_info_accessor.h"],
    deps = [
        ":subscription",
        "//proto:worker",
    ],
)

cc_library(
    name = "first_outcome",
    hdrs = ["first_outcome.h"],
    deps = [":callbacks"],
)

cc_library(
    name = "node_handler",
    hdrs = ["node_handler.h"],
    deps = [
        ":callbacks",
        "//proto:command",
    ],
)

cc_library(
    name = "placement_group_info_accessor",
    srcs = ["placement_group_info_accessor.cc"],
    hdrs = ["placement_group_info_accessor.h"],
    deps = [
        ":callbacks",
        ":first_outcome",
        ":subscription",
        "//proto:group",
    ],
)

cc_library(
    name = "every_accessor",
    deps = [
        ":accessors",
        ":actor_info_accessor",
        ":admin_accessor",
        ":await",
        ":callbacks",
        ":channel_accessor",
        ":error_info_accessor",
        ":first_outcome",
        ":job_info_accessor",
        ":key_transaction",
        ":key_value_accessor",
        ":membership",
        ":node_handler",
        ":node_info_accessor",
        ":object_info_accessor",
        ":placement_group_info_accessor",
        ":subscription",
        ":task_info_accessor",
        ":worker_info_accessor",
    ],
)
