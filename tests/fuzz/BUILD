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
        "//base",
        "//base:command_line",
        "//cli",
        "//proto:label_selector",
        "//proto:ray_release",
        "//server/app:core",
        "//server/ray/config",
        "//storage/blob:store",
        "//storage/blob/aws",
        "//storage/blob/http",
        "//storage/checkpoint",
        "//storage/local",
        "//storage/redis",
        "//tests/support",
        "//third_party:absl",
    ],
)

gcs_fuzzer(
    name = "requests",
    deps = [
        ":choices",
        "//base",
        "//base:command_line",
        "//server/app:core",
        "//server/native",
        "//server/ray",
        "//storage/local",
        "//tests/support",
        "//tests/support:fakes",
    ],
)
