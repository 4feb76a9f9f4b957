load("//tests:test.bzl", "gcs_fuzzer")

package(default_testonly = True)

cc_library(
    name = "choices",
    srcs = ["choices.cc"],
    hdrs = ["choices.h"],
    deps = [
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

gcs_fuzzer(
    name = "parsers",
    deps = [
        ":choices",
        "//base:bytes",
        "//base:check",
        "//base:command_line",
        "//base:log",
        "//base:program",
        "//base:ray_release",
        "//cli:arguments",
        "//proto:label_selector",
        "//server/control:core",
        "//server/ray:settings",
        "//storage:memory_backend",
        "//storage:redis_connection",
        "//storage:redis_layout",
        "//storage/blob:aws_profiles",
        "//storage/blob:documents",
        "//storage/blob:url",
        "//storage/checkpoint:codec",
        "//storage/checkpoint:manifest",
        "//tests/support:manual_loop",
        "//third_party:absl",
    ],
)

gcs_fuzzer(
    name = "requests",
    deps = [
        ":choices",
        "//base:grpc_loop",
        "//base:log",
        "//base:program",
        "//server/ray:front",
        "//server/ray:routes",
        "//server/ray:unary",
        "//server/rpc:session",
        "//storage:memory_backend",
        "//tests/support:manual_loop",
    ],
)
