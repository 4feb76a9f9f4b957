load("//tests:test.bzl", "gcs_test")

package(default_testonly = True)

cc_library(
    name = "opened",
    hdrs = [
        "faults.h",
        "opened.h",
    ],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//base",
        "//storage:open",
        "//storage/local",
        "//tests/support",
        "//tools/process",
    ],
)

gcs_test(
    name = "contract_test",
    deps = [
        ":opened",
        "//storage/local",
        "//third_party:absl",
        "//tools/process",
    ],
)

gcs_test(
    name = "store_url_test",
    deps = [
        "//storage",
        "//tests/support",
    ],
)
