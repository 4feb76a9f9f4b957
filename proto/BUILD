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
    "group",
    "history",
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
    name = "command",
    src = "gcs/v1/command.proto",
    sources = ["gcs/v1/%s.proto" % name for name in [
        "actor",
        "command",
        "common",
        "group",
    ]],
    deps = [
        ":actor",
        ":group",
    ],
)

cc_proto(
    name = "stored",
    src = "gcs/stored/stored.proto",
    sources = ["gcs/stored/stored.proto"],
    visibility = [
        "//server:__subpackages__",
        "//tests:__subpackages__",
    ],
)

[cc_proto(
    name = "grpc_" + name,
    src = "grpc/%s/v1/%s.proto" % (name, name),
    sources = ["grpc/%s/v1/%s.proto" % (name, name)],
) for name in [
    "health",
    "reflection",
]]

RAY_IMPORTS = {
    "actor": ["common", "task_spec"],
    "autoscaler": ["common", "group"],
    "channels_2_50": ["actor", "job", "node", "worker"],
    "channels_2_51": ["actor", "job", "node", "worker"],
    "channels_2_57": ["actor", "job", "node", "worker"],
    "common": [],
    "event_export": ["events"],
    "events": ["common", "record_events", "task_events"],
    "export": ["actor"],
    "group": ["common"],
    "group_2_56": [],
    "job": ["common"],
    "kv": ["common"],
    "metrics": [],
    "node": ["common"],
    "opencensus": [],
    "pubsub": ["job"],
    "raylet": ["actor", "autoscaler", "common", "group", "resource", "task_spec"],
    "record_events": ["actor", "worker"],
    "reporter": ["opencensus"],
    "resource": ["common", "group"],
    "selector_2_50": [],
    "syncer": [],
    "task_events": ["common"],
    "task_spec": ["common"],
    "worker": ["common"],
}

[cc_proto(
    name = "ray_" + name,
    src = "ray/%s.proto" % name,
    sources = glob(["ray/*.proto"]),
    visibility = [
        "//bench/load:__pkg__",
        "//server/ray:__subpackages__",
        "//tests:__subpackages__",
    ],
    # Services are found by name, so nothing need refer to the file that declares one.
    alwayslink = True,
    deps = [":ray_" + imported for imported in imports],
) for name, imports in RAY_IMPORTS.items()]

genrule(
    name = "ray_descriptors",
    srcs = glob(["ray/*.proto"]),
    outs = ["ray_descriptors.binpb"],
    cmd = "/usr/bin/protoc -Iproto --descriptor_set_out=$@ $(SRCS)",
)

# The same and the stored fields, as initializers for C++.
genrule(
    name = "ray_descriptors_literal",
    srcs = ["ray_descriptors.binpb"],
    outs = ["ray_descriptors.inc"],
    cmd = "od -An -v -tu1 $< | sed -E 's/[0-9]+/&,/g' >$@",
)

genrule(
    name = "ray_stored_fields_literal",
    srcs = ["ray/stored_fields.txt"],
    outs = ["ray_stored_fields.inc"],
    cmd = """(printf 'R"file('; cat $<; echo ')file"') >$@""",
)

genrule(
    name = "descriptors",
    srcs = glob(["gcs/**/*.proto"]),
    outs = ["descriptors.binpb"],
    cmd = "/usr/bin/protoc -Iproto --descriptor_set_out=$@ $(SRCS)",
)

cc_library(
    name = "capabilities",
    hdrs = ["capabilities.h"],
)

cc_library(
    name = "methods",
    srcs = ["methods.cc"],
    hdrs = ["methods.h"],
    deps = [
        ":common",
        "//base",
        "//third_party:absl",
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

cc_library(
    name = "instant",
    srcs = ["instant.cc"],
    hdrs = ["instant.h"],
    deps = [
        ":common",
        "//base",
        "//third_party:absl",
    ],
)

cc_library(
    name = "json",
    srcs = ["json.cc"],
    hdrs = ["json.h"],
    deps = [
        ":enums",
        "//base",
        "//third_party:json",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "label_selector",
    srcs = ["label_selector.cc"],
    hdrs = ["label_selector.h"],
    deps = [
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "ray_release",
    srcs = ["ray_release.cc"],
    hdrs = ["ray_release.h"],
    deps = [
        "//base",
        "//third_party:absl",
    ],
)
