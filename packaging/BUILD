load(":client_kit.bzl", "client_kit")
load(":link_inputs.bzl", "link_inputs")

client_kit(
    name = "client_kit",
    library = "//client",
    public = [
        "accessors/",
        "base/environment.h",
        "base/executor.h",
        "base/files.h",
        "base/host_certificates.h",
        "base/limits.h",
        "base/mutex.h",
        "base/pem_files.h",
        "base/status.h",
        "base/tls.h",
        "client/gcs_client.h",
        "client/options.h",
        "net/pem_files.h",
        "net/tls.h",
        "proto/gcs/v1/",
    ],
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
