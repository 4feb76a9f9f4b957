package(default_visibility = [
    "//cli:__pkg__",
    "//server/checkpoints:__pkg__",
    "//storage/checkpoint:__pkg__",
    "//tests:__subpackages__",
])

# The library for applications: open.h, store.h and transfer.h.
cc_library(
    name = "aws_credentials",
    srcs = ["aws_credentials.cc"],
    hdrs = ["aws_credentials.h"],
    deps = [
        ":aws_profiles",
        ":aws_signature",
        ":documents",
        ":http",
        ":token_service",
        "//base:bytes",
        "//base:host_port",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "aws_profiles",
    srcs = ["aws_profiles.cc"],
    hdrs = ["aws_profiles.h"],
    deps = [
        ":documents",
        ":http",
        "//base:bytes",
        "//base:files",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "aws_signature",
    srcs = ["aws_signature.cc"],
    hdrs = ["aws_signature.h"],
    deps = [
        ":digests",
        ":http",
        "//third_party:absl",
    ],
)

cc_library(
    name = "blob",
    visibility = ["//visibility:public"],
    deps = [
        ":open",
        ":transfer",
    ],
)

cc_library(
    name = "digests",
    srcs = ["digests.cc"],
    hdrs = ["digests.h"],
    deps = [
        "//base:bytes",
        "//base:check",
        "//third_party:absl",
        "//third_party:isal",
        "//third_party:openssl",
    ],
)

cc_library(
    name = "documents",
    srcs = ["documents.cc"],
    hdrs = ["documents.h"],
    deps = [
        "//base:status",
        "//third_party:absl",
        "//third_party:json",
        "//third_party:pugixml",
    ],
)

cc_library(
    name = "file_store",
    srcs = ["file_store.cc"],
    hdrs = ["file_store.h"],
    deps = [
        ":local_files",
        ":store",
        "//base:status",
    ],
)

cc_library(
    name = "google_credentials",
    srcs = ["google_credentials.cc"],
    hdrs = ["google_credentials.h"],
    deps = [
        ":documents",
        ":http",
        ":token_service",
        "//base:bytes",
        "//base:files",
        "//base:status",
        "//third_party:absl",
        "//third_party:jwt",
    ],
)

cc_library(
    name = "gs_client",
    srcs = ["gs_client.cc"],
    hdrs = ["gs_client.h"],
    deps = [
        ":documents",
        ":google_credentials",
        ":http",
        ":refreshing",
        "//base:status",
    ],
)

cc_library(
    name = "gs_store",
    srcs = ["gs_store.cc"],
    hdrs = ["gs_store.h"],
    deps = [
        ":digests",
        ":gs_client",
        ":gs_upload",
        ":options",
        ":retry",
        ":store",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "gs_upload",
    srcs = ["gs_upload.cc"],
    hdrs = ["gs_upload.h"],
    deps = [
        ":digests",
        ":gs_client",
        ":retry",
        ":store",
        "//base:limits",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "http",
    srcs = ["http.cc"],
    hdrs = ["http.h"],
    deps = [
        ":options",
        "//base:bytes",
        "//base:check",
        "//base:compat",
        "//base:host_certificates",
        "//base:limits",
        "//base:mutex",
        "//base:status",
        "//base:version",
        "//third_party:absl",
        "//third_party:curl",
    ],
)

cc_library(
    name = "local_files",
    srcs = ["local_files.cc"],
    hdrs = ["local_files.h"],
    deps = [
        ":store",
        "//base:files",
        "//base:limits",
        "//base:random",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "open",
    srcs = ["open.cc"],
    hdrs = ["open.h"],
    deps = [
        ":file_store",
        ":gs_store",
        ":options",
        ":s3_store",
        ":store",
        ":url",
        "//base:bytes",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "options",
    hdrs = ["options.h"],
    deps = [
        "//base:environment",
        "//third_party:absl",
    ],
)

cc_library(
    name = "refreshing",
    hdrs = ["refreshing.h"],
    deps = [
        ":options",
        "//base:mutex",
        "//third_party:absl",
    ],
)

cc_library(
    name = "retry",
    srcs = ["retry.cc"],
    hdrs = ["retry.h"],
    deps = [
        ":http",
        ":store",
        "//base:random",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "s3_client",
    srcs = ["s3_client.cc"],
    hdrs = ["s3_client.h"],
    deps = [
        ":aws_credentials",
        ":aws_profiles",
        ":aws_signature",
        ":documents",
        ":http",
        ":refreshing",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "s3_store",
    srcs = ["s3_store.cc"],
    hdrs = ["s3_store.h"],
    deps = [
        ":aws_profiles",
        ":options",
        ":retry",
        ":s3_client",
        ":s3_upload",
        ":store",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "s3_upload",
    srcs = ["s3_upload.cc"],
    hdrs = ["s3_upload.h"],
    deps = [
        ":digests",
        ":retry",
        ":s3_client",
        ":store",
        "//base:limits",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "store",
    srcs = ["store.cc"],
    hdrs = ["store.h"],
    deps = [
        "//base:limits",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "token_service",
    srcs = ["token_service.cc"],
    hdrs = ["token_service.h"],
    deps = [
        ":documents",
        ":http",
        ":retry",
        "//base:files",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "transfer",
    srcs = ["transfer.cc"],
    hdrs = ["transfer.h"],
    deps = [
        ":local_files",
        ":store",
        ":url",
        "//base:bytes",
        "//base:mutex",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "url",
    srcs = ["url.cc"],
    hdrs = ["url.h"],
    deps = [
        "//base:bytes",
        "//base:status",
        "//third_party:absl",
    ],
)
