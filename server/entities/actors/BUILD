cc_library(
    name = "actors",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//server:__subpackages__"],
    deps = [
        "//proto:actor",
        "//proto:enums",
        "//proto:group",
        "//server/engine",
        "//server/entities/common",
        "//server/entities/jobs",
        "//server/schema",
    ],
)
