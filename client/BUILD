cc_library(
    name = "options",
    hdrs = ["options.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//base",
        "//base:forwarding",
        "//third_party:absl",
    ],
)

cc_library(
    name = "client",
    srcs = ["gcs_client.cc"],
    hdrs = ["gcs_client.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":options",
        "//:headers",
        "//accessors",
        "//base",
        "//base/async",
        "//client/internal",
        "//client/remote",
        "//net",
        "//recipes",
        "//third_party:absl",
    ],
)

# A label of the first release.
alias(
    name = "gcs_client",
    actual = ":client",
    visibility = ["//visibility:public"],
)

filegroup(
    name = "public_headers",
    srcs = [
        "all.h",
        "gcs_client.h",
        "options.h",
    ],
    visibility = ["//:__pkg__"],
)
