package(default_visibility = ["//tests:__subpackages__"])

exports_files(["hello.cc"])

cc_binary(
    name = "actor_node",
    srcs = ["actor_node.cc"],
    deps = [
        "//accessors",
        "//client",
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
        "//accessors",
        "//base",
        "//base:command_line",
        "//client",
        "//third_party:absl",
        "//tools/process",
    ],
)

cc_binary(
    name = "hello",
    srcs = ["hello.cc"],
    deps = [
        "//accessors",
        "//client",
    ],
)

cc_binary(
    name = "leader_election",
    srcs = ["leader_election.cc"],
    deps = [
        "//accessors",
        "//client",
        "//third_party:absl",
    ],
)

cc_binary(
    name = "runtime",
    srcs = ["runtime.cc"],
    deps = ["//client"],
)

cc_test(
    name = "unit_test",
    size = "small",
    srcs = ["unit_test.cc"],
    deps = ["//testing"],
)

cc_binary(
    name = "task_node",
    srcs = ["task_node.cc"],
    deps = [
        "//accessors",
        "//client",
        "//third_party:absl",
    ],
)
