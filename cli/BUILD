cc_library(
    name = "app",
    srcs = ["app.cc"],
    hdrs = ["app.h"],
    deps = [
        ":arguments",
        ":ids",
        ":output",
        ":selection",
        "//accessors",
        "//accessors:await",
        "//base:environment",
        "//base:files",
        "//base:terminal_text",
        "//client",
        "//client:options",
        "//third_party:absl",
    ],
)

cc_library(
    name = "arguments",
    visibility = ["//tests/fuzz:__pkg__"],
    srcs = ["arguments.cc"],
    hdrs = ["arguments.h"],
    deps = [
        "//base:bytes",
        "//base:command_line",
        "//base:files",
        "//base:status",
        "//proto:common",
        "//proto:enums",
        "//storage/blob:url",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "output",
    srcs = ["output.cc"],
    hdrs = ["output.h"],
    deps = [
        ":text",
        "//accessors:subscription",
        "//base:terminal_text",
        "//proto:json",
        "//third_party:absl",
        "//third_party:json",
        "//third_party:protobuf",
    ],
)

cc_binary(
    name = "gcsctl",
    srcs = [
        "actor_commands.cc",
        "bench_commands.cc",
        "blob_commands.cc",
        "checkpoint_commands.cc",
        "commands.h",
        "completion_commands.cc",
        "describe_commands.cc",
        "gcsctl.cc",
        "group_commands.cc",
        "job_commands.cc",
        "key_commands.cc",
        "message_commands.cc",
        "node_commands.cc",
        "object_commands.cc",
        "ray_commands.cc",
        "server_commands.cc",
        "task_commands.cc",
        "worker_commands.cc",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":app",
        ":confirmation",
        ":examples",
        ":explanations",
        ":pipeline",
        ":progress_bar",
        ":ray_installation",
        ":ray_protocol",
        ":text",
        "//accessors:actor_info_accessor",
        "//accessors:admin_accessor",
        "//accessors:channel_accessor",
        "//accessors:error_info_accessor",
        "//accessors:job_info_accessor",
        "//accessors:key_value_accessor",
        "//accessors:node_info_accessor",
        "//accessors:object_info_accessor",
        "//accessors:placement_group_info_accessor",
        "//accessors:task_info_accessor",
        "//accessors:worker_info_accessor",
        "//base:bytes",
        "//base:limits",
        "//base:program",
        "//base:terminal_text",
        "//storage/blob:open",
        "//storage/blob:transfer",
        "//storage/checkpoint:archive",
        "//third_party:absl",
    ],
)

cc_library(
    name = "pipeline",
    srcs = ["pipeline.cc"],
    hdrs = ["pipeline.h"],
    visibility = ["//bench/load:__pkg__"],
    deps = [
        "//accessors:await",
        "//accessors:callbacks",
        "//base:event_loop",
        "//base:executor",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "progress_bar",
    srcs = ["progress_bar.cc"],
    hdrs = ["progress_bar.h"],
    deps = [
        "//base:event_loop",
        "//storage/blob:transfer",
        "//third_party:absl",
    ],
)

cc_library(
    name = "ray_installation",
    srcs = ["ray_installation.cc"],
    hdrs = ["ray_installation.h"],
    deps = [
        ":subprocess",
        "//base:bytes",
        "//base:files",
        "//base:ray_release",
        "//base:status",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "confirmation",
    hdrs = ["confirmation.h"],
    deps = [
        "//base:status",
        "//base:terminal_text",
    ],
)

cc_library(
    name = "examples",
    hdrs = ["examples.h"],
)

cc_library(
    name = "explanations",
    srcs = ["explanations.cc"],
    hdrs = ["explanations.h"],
    deps = [
        ":room",
        ":text",
        "//accessors",
        "//accessors:actor_info_accessor",
        "//accessors:await",
        "//accessors:placement_group_info_accessor",
        "//accessors:task_info_accessor",
        "//base:bytes",
        "//base:status",
        "//proto:actor",
        "//proto:enums",
        "//proto:group",
        "//proto:node",
        "//proto:task",
        "//third_party:absl",
    ],
)

cc_library(
    name = "ids",
    srcs = ["ids.cc"],
    hdrs = ["ids.h"],
    deps = [
        "//accessors:admin_accessor",
        "//accessors:await",
        "//base:bytes",
        "//base:command_line",
        "//base:limits",
        "//base:status",
        "//base:terminal_text",
        "//third_party:absl",
    ],
)

cc_library(
    name = "room",
    srcs = ["room.cc"],
    hdrs = ["room.h"],
    deps = [
        ":text",
        "//accessors",
        "//accessors:await",
        "//accessors:node_info_accessor",
        "//base:status",
        "//proto:label_selector",
        "//third_party:absl",
    ],
)

cc_library(
    name = "selection",
    srcs = ["selection.cc"],
    hdrs = ["selection.h"],
    deps = [
        ":arguments",
        "//base:bytes",
        "//base:command_line",
        "//proto:enums",
        "//proto:json",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "text",
    srcs = ["text.cc"],
    hdrs = ["text.h"],
    deps = [
        "//base:limits",
        "//base:terminal_text",
        "//proto:json",
        "//third_party:absl",
    ],
)

cc_library(
    name = "subprocess",
    srcs = ["subprocess.cc"],
    hdrs = ["subprocess.h"],
    deps = [
        "//base:files",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "ray_protocol",
    srcs = ["ray_protocol.cc"],
    hdrs = ["ray_protocol.h"],
    textual_hdrs = [
        "//proto:ray_descriptors.inc",
        "//proto:ray_stored_fields.inc",
    ],
    deps = [
        "//base:check",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)
