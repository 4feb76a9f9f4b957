load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "acceptor_test",
    deps = [
        "//net",
        "//server/transport:call",
        "//tests/support",
    ],
)

gcs_test(
    name = "forwarder_test",
    deps = [
        "//net",
        "//server/transport",
        "//tests/support",
        "//tests/support:fakes",
        "//tools/process",
    ],
)
