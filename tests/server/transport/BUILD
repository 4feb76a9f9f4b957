load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "acceptor_test",
    deps = [
        "//net",
        "//proto:grpc_health",
        "//proto:methods",
        "//proto:node",
        "//proto:ray_node",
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

gcs_test(
    name = "own_callers_test",
    deps = [
        "//server/transport",
        "//tests/support",
    ],
)
