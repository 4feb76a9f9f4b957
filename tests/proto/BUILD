load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "instant_test",
    deps = [
        "//proto:instant",
        "//tests/support",
    ],
)

gcs_test(
    name = "ray_release_test",
    deps = [
        "//proto:ray_release",
        "//tests/support",
    ],
)
