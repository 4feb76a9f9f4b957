load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "retries_test",
    deps = [
        "//accessors",
        "//base",
        "//tests/support:cluster",
    ],
)

gcs_test(
    name = "session_test",
    data = ["//proto:descriptors"],
    deps = [
        "//base",
        "//proto:kv",
        "//proto:methods",
        "//proto:session",
        "//tests/support:cluster",
        "//third_party:protobuf",
    ],
)
