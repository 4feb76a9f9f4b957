load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "durability_test",
    deps = [
        "//accessors:admin_accessor",
        "//accessors:key_value_accessor",
        "//accessors:node_info_accessor",
        "//accessors:task_info_accessor",
        "//tests/support:cluster_test",
    ],
)

gcs_test(
    name = "retries_test",
    deps = [
        "//accessors:channel_accessor",
        "//accessors:job_info_accessor",
        "//accessors:key_value_accessor",
        "//base:random",
        "//tests/support:cluster_test",
    ],
)

gcs_test(
    name = "large_values_test",
    deps = [
        "//accessors:key_value_accessor",
        "//tests/support:cluster_test",
    ],
)

gcs_test(
    name = "session_test",
    data = ["//proto:descriptors"],
    deps = [
        "//base:files",
        "//base:random",
        "//proto:kv",
        "//proto:methods",
        "//proto:session",
        "//tests/support:cluster_test",
        "//third_party:protobuf",
    ],
)
