load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "row_tree_test",
    deps = [
        "//base:random",
        "//server/state:row_tree",
        "//tests/support:matchers",
        "//third_party:absl",
    ],
)

gcs_test(
    name = "database_test",
    deps = [
        ":things",
        "//base:random",
        "//server/state:committer",
        "//tests/support:manual_loop",
        "//tests/support:matchers",
        "//tests/support:test_storage",
        "//third_party:absl",
    ],
)

gcs_test(
    name = "watch_hub_test",
    deps = [
        ":things",
        "//proto:enums",
        "//server/state:watch_hub",
        "//tests/support:matchers",
        "//third_party:absl",
    ],
)

cc_library(
    name = "things",
    testonly = True,
    hdrs = ["things.h"],
    deps = [
        "//proto:common",
        "//server/state:transaction",
    ],
)
