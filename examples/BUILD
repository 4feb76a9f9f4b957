package(default_visibility = ["//tests:__subpackages__"])

exports_files(["hello.cc"])

cc_binary(
    name = "hello",
    srcs = ["hello.cc"],
    deps = [
        "//accessors:await",
        "//accessors:key_value_accessor",
        "//client:gcs_client",
    ],
)

cc_binary(
    name = "leader_election",
    srcs = ["leader_election.cc"],
    deps = [
        "//accessors:await",
        "//accessors:key_value_accessor",
        "//client:gcs_client",
        "//third_party:absl",
    ],
)

cc_binary(
    name = "task_node",
    srcs = ["task_node.cc"],
    deps = [
        "//accessors:await",
        "//accessors:node_info_accessor",
        "//accessors:task_info_accessor",
        "//client:gcs_client",
        "//third_party:absl",
    ],
)

cc_binary(
    name = "actor_node",
    srcs = ["actor_node.cc"],
    deps = [
        "//accessors:await",
        "//accessors:node_handler",
        "//accessors:node_info_accessor",
        "//accessors:worker_info_accessor",
        "//client:gcs_client",
        "//third_party:absl",
    ],
)

cc_binary(
    name = "demo",
    srcs = ["demo.cc"],
    data = [
        ":task_node",
        "//server:gcsd",
    ],
    deps = [
        "//accessors:await",
        "//accessors:node_info_accessor",
        "//accessors:task_info_accessor",
        "//base:program",
        "//base:status",
        "//client:gcs_client",
        "//third_party:absl",
        "//tools/process:servers",
    ],
)
