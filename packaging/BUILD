load(":client_kit.bzl", "client_kit")
load(":link_inputs.bzl", "link_inputs")

client_kit(
    name = "client_kit",
    library = "//client",
    testing = "//testing",
)

cc_library(
    name = "static_setup",
    srcs = ["static_setup.cc"],
    deps = ["//third_party:openssl"],
)

[link_inputs(
    name = name,
    program = program,
    deps = [":static_setup"],
) for name, program in {
    "gcsctl": "//cli:gcsctl",
    "gcsd": "//server:gcsd",
}.items()]
