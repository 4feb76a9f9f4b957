load("//tools:proto.bzl", "cc_proto")

package(default_visibility = ["//visibility:public"])

cc_proto(
    name = "common",
    src = "gcs/v1/common.proto",
    sources = ["gcs/v1/common.proto"],
)

[cc_proto(
    name = name,
    src = "gcs/v1/%s.proto" % name,
    sources = [
        "gcs/v1/common.proto",
        "gcs/v1/%s.proto" % name,
    ],
    deps = [":common"],
) for name in [
    "actor",
    "admin",
    "job",
    "kv",
    "message",
    "node",
    "object",
    "session",
    "task",
    "worker",
]]

cc_proto(
    name = "stored",
    src = "gcs/stored/stored.proto",
    sources = ["gcs/stored/stored.proto"],
    visibility = [
        "//server:__subpackages__",
        "//tests:__subpackages__",
    ],
)

genrule(
    name = "descriptors",
    srcs = glob(["gcs/**/*.proto"]),
    outs = ["descriptors.binpb"],
    cmd = "/usr/bin/protoc -Iproto --descriptor_set_out=$@ $(SRCS)",
)

cc_library(
    name = "methods",
    srcs = ["methods.cc"],
    hdrs = ["methods.h"],
    deps = [
        ":common",
        "//base:check",
    ],
)

cc_library(
    name = "enums",
    hdrs = ["enums.h"],
    deps = [
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)
