load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "recipes_test",
    deps = [
        "//client",
        "//testing",
        "//tests/support",
    ],
)
