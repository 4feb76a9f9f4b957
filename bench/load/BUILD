load("//tools:proto.bzl", "cc_proto")

cc_proto(
    name = "etcd",
    src = "etcd.proto",
    sources = ["etcd.proto"],
)

cc_proto(
    name = "shallow",
    src = "shallow.proto",
    sources = ["shallow.proto"],
)

cc_binary(
    name = "load",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        ":etcd",
        ":shallow",
        "//accessors",
        "//base",
        "//base:command_line",
        "//base/async",
        "//cli",
        "//client",
        "//client/internal",
        "//client/remote",
        "//net",
        "//proto:grpc_health",
        "//proto:methods",
        "//proto:ray_actor",
        "//proto:ray_channels_2_57",
        "//proto:ray_group",
        "//proto:ray_job",
        "//proto:ray_kv",
        "//proto:ray_node",
        "//proto:ray_pubsub",
        "//proto:ray_raylet",
        "//proto:ray_resource",
        "//proto:ray_syncer",
        "//proto:ray_task_events",
        "//proto:ray_task_spec",
        "//proto:ray_worker",
        "//server/transport:call",
        "//third_party:absl",
        "//third_party:grpc",
        "//third_party:jemalloc",
        "//tools/process",
    ],
)
