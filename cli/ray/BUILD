cc_library(
    name = "ray",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    textual_hdrs = [
        "//proto:ray_descriptors.inc",
        "//proto:ray_stored_fields.inc",
    ],
    visibility = ["//cli/commands:__pkg__"],
    deps = [
        "//base",
        "//cli:subprocess",
        "//proto:ray_release",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)
