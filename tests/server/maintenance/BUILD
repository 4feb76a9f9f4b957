load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "cascades_test",
    deps = [
        "//accessors",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "evictor_test",
    deps = [
        "//accessors",
        "//tests/support:cluster",
    ],
)
