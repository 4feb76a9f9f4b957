cc_library(
    name = "accessors",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//base",
        "//proto:actor",
        "//proto:admin",
        "//proto:command",
        "//proto:common",
        "//proto:group",
        "//proto:history",
        "//proto:job",
        "//proto:kv",
        "//proto:message",
        "//proto:node",
        "//proto:object",
        "//proto:task",
        "//proto:worker",
        "//third_party:absl",
    ],
)

# The labels of the first release, which had one for each header.
[alias(
    name = name,
    actual = ":accessors",
    visibility = ["//visibility:public"],
) for name in ["every_accessor"] + [header[:-len(".h")] for header in glob(
    ["*.h"],
    exclude = ["accessors.h"],
)]]

filegroup(
    name = "public_headers",
    srcs = glob(["*.h"]),
    visibility = ["//:__pkg__"],
)
