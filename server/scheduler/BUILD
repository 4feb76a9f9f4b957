cc_library(
    name = "scheduler",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//server/app:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base/async",
        "//proto:command",
        "//proto:group",
        "//proto:label_selector",
        "//proto:node",
        "//server/engine",
        "//server/entities/actors",
        "//server/entities/common",
        "//server/entities/groups",
        "//server/entities/workers",
        "//server/schema",
        "//storage",
        "//third_party:absl",
    ],
)
