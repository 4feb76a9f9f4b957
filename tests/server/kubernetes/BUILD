load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "tokens_test",
    deps = [
        "//server/kubernetes",
        "//tests/support",
    ],
)
