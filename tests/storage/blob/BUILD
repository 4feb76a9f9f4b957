load("//tests:test.bzl", "gcs_test")

package(default_testonly = True)

cc_library(
    name = "tree",
    hdrs = ["tree.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//base",
        "//tests/support",
        "//tools/process",
    ],
)

gcs_test(
    name = "contract_test",
    deps = [
        ":tree",
        "//base",
        "//storage/blob",
        "//storage/blob:store",
    ],
)

gcs_test(
    name = "timing_test",
    deps = [
        "//base",
        "//storage/blob/http",
        "//tests/support",
    ],
)

gcs_test(
    name = "transfer_test",
    deps = [
        ":tree",
        "//base",
        "//storage/blob",
        "//storage/blob:store",
    ],
)
