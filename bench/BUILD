cc_binary(
    name = "takeover",
    srcs = ["takeover.cc"],
    data = ["//server:gcsd"],
    deps = [
        "//accessors:admin_accessor",
        "//accessors:await",
        "//accessors:key_value_accessor",
        "//accessors:task_info_accessor",
        "//base:event_loop",
        "//base:program",
        "//base:status",
        "//client:gcs_client",
        "//third_party:absl",
        "//tools/process:servers",
    ],
)

cc_binary(
    name = "checkpoint",
    srcs = ["checkpoint.cc"],
    data = ["//server:gcsd"],
    deps = [
        "//accessors:admin_accessor",
        "//accessors:await",
        "//accessors:key_value_accessor",
        "//base:event_loop",
        "//base:program",
        "//base:random",
        "//base:status",
        "//client:gcs_client",
        "//third_party:absl",
        "//tools/process:servers",
    ],
)
