load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "contract_test",
    deps = [
        ":tree",
        "//base:environment",
        "//base:limits",
        "//base:random",
        "//base:status",
        "//storage/blob:open",
        "//storage/blob:transfer",
    ],
)

gcs_test(
    name = "timing_test",
    deps = [
        "//base:status",
        "//storage/blob:refreshing",
        "//storage/blob:retry",
        "//tests/support:matchers",
    ],
)

gcs_test(
    name = "transfer_test",
    deps = [
        ":tree",
        "//base:status",
        "//storage/blob:open",
        "//storage/blob:transfer",
    ],
)

cc_library(
    name = "tree",
    testonly = True,
    visibility = ["//tests/storage/checkpoint:__pkg__"],
    hdrs = ["tree.h"],
    deps = [
        "//base:files",
        "//tests/support:matchers",
        "//tools/process",
    ],
)
