load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "logging_test",
    deps = [
        "//server/app",
        "//third_party:grpc",
        "//third_party:gtest",
    ],
)
