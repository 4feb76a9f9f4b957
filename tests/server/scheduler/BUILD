load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "actor_driver_test",
    deps = [
        "//accessors",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "group_driver_test",
    deps = [
        "//accessors",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "placement_test",
    deps = [
        "//proto:label_selector",
        "//server/scheduler",
        "//tests/support",
    ],
)
