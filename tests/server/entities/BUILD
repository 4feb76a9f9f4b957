load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "actors_test",
    deps = [
        "//accessors",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "bad_input_test",
    deps = [
        "//accessors",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "jobs_test",
    deps = [
        "//accessors",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "keys_test",
    deps = [
        "//accessors",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "messages_test",
    deps = [
        "//accessors",
        "//server/app:core",
        "//server/entities/messages",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "model_test",
    deps = [
        "//accessors",
        "//base",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "nodes_test",
    deps = [
        "//accessors",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "objects_test",
    deps = [
        "//accessors",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "task_events_test",
    deps = [
        "//accessors",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "tasks_test",
    deps = [
        "//accessors",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "workers_test",
    deps = [
        "//accessors",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "task_queues_test",
    deps = [
        "//accessors",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "key_lifetimes_test",
    deps = [
        "//accessors",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "key_listings_test",
    deps = [
        "//accessors",
        "//base",
        "//tests/support:cluster",
    ],
)
