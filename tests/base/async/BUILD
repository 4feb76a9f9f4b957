load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "event_loop_test",
    deps = ["//tests/support"],
)

gcs_test(
    name = "sliced_task_test",
    deps = ["//tests/support"],
)
