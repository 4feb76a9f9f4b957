load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "guard_test",
    deps = [
        "//accessors",
        "//server/access:identities",
        "//server/app:core",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "identities_test",
    deps = [
        "//base",
        "//server/access:identities",
        "//tests/support",
    ],
)
