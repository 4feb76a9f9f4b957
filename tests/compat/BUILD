load("//tests:test.bzl", "gcs_test")

package(default_testonly = True)

cc_library(
    name = "sample",
    srcs = ["sample.cc"],
    hdrs = ["sample.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//accessors",
        "//storage",
        "//tests/support:live_store",
        "//third_party:absl",
    ],
)

gcs_test(
    name = "api_test",
    data = [
        "released.binpb",
        "//proto:descriptors",
    ],
    deps = [
        "//base",
        "//proto:common",
        "//tests/support",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

cc_binary(
    name = "make_samples",
    srcs = ["make_samples.cc"],
    deps = [
        ":sample",
        "//base",
        "//tests/support:live_store",
    ],
)

gcs_test(
    name = "stored_format_test",
    data = glob(["format-*/**"]),
    deps = [
        ":sample",
        "//accessors",
        "//base",
        "//storage",
        "//tests/support:live_store",
        "//third_party:absl",
    ],
)
