load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "stored_format_test",
    data = glob(["format-*/**"]),
    deps = [
        ":sample",
        "//accessors:job_info_accessor",
        "//base:files",
        "//storage:batch",
        "//tests/support:live_store",
    ],
)

gcs_test(
    name = "api_test",
    data = [
        "released.binpb",
        "//proto:descriptors",
    ],
    deps = [
        "//base:files",
        "//proto:common",
        "//tests/support:matchers",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "sample",
    testonly = True,
    srcs = ["sample.cc"],
    hdrs = ["sample.h"],
    visibility = ["//tests/integration:__pkg__"],
    deps = [
        "//accessors",
        "//accessors:actor_info_accessor",
        "//accessors:admin_accessor",
        "//accessors:job_info_accessor",
        "//accessors:key_value_accessor",
        "//accessors:node_info_accessor",
        "//accessors:object_info_accessor",
        "//accessors:task_info_accessor",
        "//accessors:worker_info_accessor",
        "//tests/support:live_store",
        "//third_party:absl",
    ],
)

cc_binary(
    name = "make_samples",
    testonly = True,
    srcs = ["make_samples.cc"],
    deps = [
        ":sample",
        "//base:files",
        "//tests/support:live_store",
    ],
)
