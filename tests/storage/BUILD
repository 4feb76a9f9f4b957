load("//tests:test.bzl", "gcs_test")

gcs_test(
    name = "contract_test",
    deps = [
        ":opened",
        "//storage:memory_backend",
        "//third_party:absl",
    ],
)

gcs_test(
    name = "disk_backend_test",
    deps = [
        ":opened",
        "//base:files",
    ],
)

gcs_test(
    name = "redis_backend_test",
    deps = [
        ":opened",
        "//third_party:absl",
    ],
)

gcs_test(
    name = "redis_faults_test",
    deps = [
        ":opened",
        "//tests/support:proxy",
        "//tools/process:servers",
    ],
)

gcs_test(
    name = "redis_kinds_test",
    deps = [
        ":opened",
        "//base:log",
        "//tests/support:certificates",
        "//tests/support:watched_redis",
    ],
)

gcs_test(
    name = "store_url_test",
    deps = [
        "//storage:store_url",
        "//tests/support:matchers",
    ],
)

cc_library(
    name = "opened",
    testonly = True,
    hdrs = ["opened.h"],
    deps = [
        "//base:status",
        "//storage:memory_backend",
        "//storage:open",
        "//tests/support:manual_loop",
        "//tests/support:matchers",
        "//tools/process:servers",
    ],
)

gcs_test(
    name = "vigil_test",
    deps = [
        "//storage:vigil",
        "//tests/support:matchers",
    ],
)
