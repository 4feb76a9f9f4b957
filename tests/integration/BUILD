load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "access_test",
    deps = [
        "//accessors",
        "//proto:grpc_health",
        "//tests/support",
        "//tests/support:live_store",
    ],
)

gcs_test(
    name = "checkpoint_test",
    data = [
        "//cli:gcsctl",
        "//examples:actor_node",
    ],
    deps = [
        "//accessors",
        "//base",
        "//storage",
        "//tests/compat:sample",
        "//tests/support",
        "//tests/support:live_store",
    ],
)

gcs_test(
    name = "crash_test",
    deps = [
        "//accessors",
        "//base",
        "//storage",
        "//tests/support",
        "//tests/support:live_store",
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
        "//accessors",
        "//base",
        "//storage",
        "//tests/support:live_store",
        "//third_party:absl",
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
    name = "gcsd_test",
    deps = [
        "//accessors",
        "//base",
        "//tests/support:live_store",
        "//third_party:absl",
    ],
)

gcs_test(
    name = "large_value_test",
    deps = [
        "//accessors",
        "//tests/support:live_store",
    ],
)

gcs_test(
    name = "plain_grpc_test",
    deps = [
        "//accessors",
        "//net",
        "//proto:grpc_health",
        "//proto:grpc_reflection",
        "//proto:job",
        "//tests/support",
        "//tests/support:live_store",
        "//third_party:protobuf",
    ],
)

gcs_test(
    name = "pressure_test",
    deps = [
        "//accessors",
        "//base",
        "//net",
        "//proto:grpc_health",
        "//proto:methods",
        "//proto:task",
        "//tests/support",
        "//tests/support:fakes",
        "//tests/support:live_store",
    ],
)

gcs_test(
    name = "ray_switch_test",
    data = ["//cli:gcsctl"],
    deps = [
        "//base",
        "//tests/support:live_store",
        "//third_party:json",
    ],
)

gcs_test(
    name = "clients_test",
    data = ["//cli:gcsctl"],
    deps = [
        "//accessors",
        "//base",
        "//tests/support",
        "//tests/support:live_store",
    ],
)
