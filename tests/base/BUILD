load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "bytes_test",
    deps = [
        "//base",
        "//tests/support",
    ],
)

gcs_test(
    name = "files_test",
    deps = [
        "//base",
        "//tests/support",
        "//tools/process",
    ],
)

gcs_test(
    name = "terminal_text_test",
    deps = [
        "//base",
        "//third_party:gtest",
    ],
)

gcs_test(
    name = "quantities_test",
    deps = [
        "//base",
        "//tests/support",
    ],
)
