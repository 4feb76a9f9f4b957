load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "bytes_test",
    deps = [
        "//base:bytes",
        "//base:random",
        "//tests/support:matchers",
    ],
)

gcs_test(
    name = "files_test",
    deps = [
        "//base:files",
        "//tests/support:matchers",
        "//tools/process",
    ],
)

gcs_test(
    name = "event_loop_test",
    deps = [
        "//tests/support:manual_loop",
        "//tests/support:matchers",
    ],
)

gcs_test(
    name = "terminal_text_test",
    deps = ["//base:terminal_text"],
)

gcs_test(
    name = "ray_release_test",
    deps = [
        "//base:ray_release",
        "//tests/support:matchers",
    ],
)
