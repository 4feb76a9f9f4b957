load("//tests:test.bzl", "gcs_test")

package(default_testonly = True)

cc_library(
    name = "things",
    hdrs = ["things.h"],
    deps = [
        "//proto:common",
        "//server/state",
    ],
)

gcs_test(
    name = "database_test",
    deps = [
        ":things",
        "//base",
        "//server/state",
        "//tests/support",
        "//third_party:absl",
    ],
)

gcs_test(
    name = "row_tree_test",
    deps = [
        "//base",
        "//server/state",
        "//tests/support",
        "//third_party:absl",
    ],
)

gcs_test(
    name = "watch_hub_test",
    deps = [
        ":things",
        "//proto:enums",
        "//server/state",
        "//tests/support",
        "//third_party:absl",
    ],
)
