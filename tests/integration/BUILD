load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "access_test",
    deps = [
        "//accessors:key_value_accessor",
        "//accessors:node_info_accessor",
        "//proto:grpc_health",
        "//tests/support:certificates",
        "//tests/support:live_store",
        "//tests/support:plain_call",
    ],
)

gcs_test(
    name = "checkpoint_test",
    data = [
        "//cli:gcsctl",
        "//examples:actor_node",
    ],
    deps = [
        "//accessors:actor_info_accessor",
        "//accessors:admin_accessor",
        "//accessors:job_info_accessor",
        "//accessors:key_value_accessor",
        "//accessors:node_info_accessor",
        "//accessors:placement_group_info_accessor",
        "//accessors:task_info_accessor",
        "//accessors:worker_info_accessor",
        "//base:random",
        "//tests/compat:sample",
        "//tests/support:live_store",
        "//tests/support:recorder",
    ],
)

gcs_test(
    name = "crash_test",
    deps = [
        "//accessors:job_info_accessor",
        "//accessors:key_value_accessor",
        "//accessors:task_info_accessor",
        "//base:random",
        "//tests/support:live_store",
        "//tests/support:recorder",
    ],
)

gcs_test(
    name = "large_value_test",
    deps = [
        "//accessors:admin_accessor",
        "//accessors:key_value_accessor",
        "//tests/support:live_store",
    ],
)

gcs_test(
    name = "plain_grpc_test",
    deps = [
        "//accessors:admin_accessor",
        "//accessors:key_value_accessor",
        "//base:grpc_bytes",
        "//proto:grpc_health",
        "//proto:grpc_reflection",
        "//proto:job",
        "//tests/support:live_store",
        "//tests/support:plain_call",
        "//third_party:grpc",
        "//third_party:protobuf",
    ],
)

gcs_test(
    name = "gcsd_test",
    deps = [
        "//accessors:admin_accessor",
        "//accessors:key_value_accessor",
        "//base:files",
        "//tests/support:live_store",
    ],
)

gcs_test(
    name = "gcsctl_test",
    data = ["//cli:gcsctl"],
    deps = [
        "//tests/support:live_store",
        "//third_party:absl",
        "//third_party:json",
    ],
)

gcs_test(
    name = "examples_test",
    data = [
        "//:README.md",
        "//cli:gcsctl",
        "//examples:actor_node",
        "//examples:demo",
        "//examples:hello",
        "//examples:hello.cc",
        "//examples:leader_election",
    ],
    deps = [
        "//accessors:key_value_accessor",
        "//base:files",
        "//tests/support:live_store",
        "//third_party:absl",
    ],
)

gcs_test(
    name = "ray_switch_test",
    data = ["//cli:gcsctl"],
    deps = [
        "//base:files",
        "//tests/support:live_store",
        "//third_party:json",
    ],
)
