load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "keys_test",
    deps = [
        "//accessors:job_info_accessor",
        "//accessors:key_value_accessor",
        "//accessors:node_info_accessor",
        "//tests/support:cluster_test",
    ],
)

gcs_test(
    name = "quota_test",
    deps = [
        "//accessors:admin_accessor",
        "//accessors:key_value_accessor",
        "//accessors:node_info_accessor",
        "//accessors:task_info_accessor",
        "//server/control:operations",
        "//server/control:settings",
        "//tests/support:cluster_test",
    ],
)

gcs_test(
    name = "tasks_test",
    deps = [
        "//accessors:task_info_accessor",
        "//tests/support:cluster_test",
    ],
)

gcs_test(
    name = "task_events_test",
    deps = [
        "//accessors:task_info_accessor",
        "//tests/support:cluster_test",
    ],
)

gcs_test(
    name = "actors_test",
    deps = [
        "//accessors:actor_info_accessor",
        "//accessors:node_info_accessor",
        "//accessors:worker_info_accessor",
        "//tests/support:cluster_test",
    ],
)

gcs_test(
    name = "nodes_test",
    deps = [
        "//accessors:node_info_accessor",
        "//accessors:task_info_accessor",
        "//tests/support:cluster_test",
    ],
)

gcs_test(
    name = "jobs_test",
    deps = [
        "//accessors:job_info_accessor",
        "//tests/support:cluster_test",
    ],
)

gcs_test(
    name = "workers_test",
    deps = [
        "//accessors:worker_info_accessor",
        "//tests/support:cluster_test",
    ],
)

gcs_test(
    name = "objects_test",
    deps = [
        "//accessors:object_info_accessor",
        "//tests/support:cluster_test",
    ],
)

gcs_test(
    name = "messages_test",
    deps = [
        "//accessors:channel_accessor",
        "//accessors:error_info_accessor",
        "//server/control:world",
        "//tests/support:cluster_test",
    ],
)

gcs_test(
    name = "cascades_test",
    deps = [
        "//accessors:actor_info_accessor",
        "//accessors:key_value_accessor",
        "//accessors:node_info_accessor",
        "//accessors:object_info_accessor",
        "//accessors:task_info_accessor",
        "//tests/support:cluster_test",
    ],
)

gcs_test(
    name = "evictor_test",
    deps = [
        "//accessors:job_info_accessor",
        "//accessors:node_info_accessor",
        "//accessors:task_info_accessor",
        "//tests/support:cluster_test",
    ],
)

gcs_test(
    name = "stalls_test",
    deps = [
        "//accessors:admin_accessor",
        "//accessors:key_value_accessor",
        "//accessors:node_info_accessor",
        "//accessors:task_info_accessor",
        "//tests/support:cluster_test",
    ],
)

gcs_test(
    name = "bad_input_test",
    deps = [
        "//accessors:actor_info_accessor",
        "//accessors:channel_accessor",
        "//accessors:error_info_accessor",
        "//accessors:job_info_accessor",
        "//accessors:key_value_accessor",
        "//accessors:node_info_accessor",
        "//accessors:object_info_accessor",
        "//accessors:task_info_accessor",
        "//accessors:worker_info_accessor",
        "//tests/support:cluster_test",
    ],
)

gcs_test(
    name = "model_test",
    deps = [
        "//accessors:actor_info_accessor",
        "//accessors:key_value_accessor",
        "//accessors:node_info_accessor",
        "//accessors:object_info_accessor",
        "//accessors:task_info_accessor",
        "//base:random",
        "//tests/support:cluster_test",
    ],
)

gcs_test(
    name = "actor_driver_test",
    deps = [
        "//accessors:job_info_accessor",
        "//accessors:node_info_accessor",
        "//accessors:worker_info_accessor",
        "//tests/support:scheduler_test",
    ],
)

gcs_test(
    name = "group_driver_test",
    deps = [
        "//accessors:node_info_accessor",
        "//accessors:worker_info_accessor",
        "//tests/support:scheduler_test",
    ],
)

gcs_test(
    name = "placement_test",
    deps = [
        "//proto:label_selector",
        "//server/control:placement",
        "//tests/support:matchers",
    ],
)
