# For programs only, so that the client library needs no CLI11.
cc_library(
    name = "command_line",
    srcs = ["command_line.cc"],
    hdrs = [
        "command_line.h",
        "program.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":base",
        "//third_party:absl",
        "//third_party:cli11",
        "//third_party:protobuf",
    ],
)

# Installed headers that have moved.
cc_library(
    name = "forwarding",
    hdrs = [
        "pem_files.h",
        "tls.h",
    ],
    visibility = ["//client:__pkg__"],
    deps = ["//net"],
)

cc_library(
    name = "base",
    srcs = glob(
        ["*.cc"],
        exclude = ["command_line.cc"],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = [
            "command_line.h",
            "pem_files.h",
            "program.h",
            "tls.h",
        ],
    ),
    visibility = ["//visibility:public"],
    deps = [
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

filegroup(
    name = "public_headers",
    srcs = [
        "environment.h",
        "executor.h",
        "files.h",
        "host_certificates.h",
        "limits.h",
        "mutex.h",
        "pem_files.h",
        "status.h",
        "tls.h",
    ],
    visibility = ["//:__pkg__"],
)
