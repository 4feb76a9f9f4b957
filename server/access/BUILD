cc_library(
    name = "identities",
    srcs = [
        "identities.cc",
        "identity.cc",
        "identity_file.cc",
    ],
    hdrs = [
        "identities.h",
        "identity.h",
        "identity_file.h",
    ],
    visibility = [
        "//server:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//net",
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_library(
    name = "access",
    srcs = [
        "guard.cc",
        "kinds.cc",
        "refusals.cc",
    ],
    hdrs = [
        "guard.h",
        "kinds.h",
        "refusals.h",
    ],
    visibility = [
        "//server/native:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":identities",
        "//base",
        "//base/async",
        "//proto:admin",
        "//server/engine",
        "//server/schema",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)
