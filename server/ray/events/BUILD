cc_library(
    name = "events",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//server/ray/telemetry:__pkg__",
        "//server/ray:__pkg__",
    ],
    deps = [
        "//base",
        "//base/async",
        "//net",
        "//proto:methods",
        "//proto:ray_events",
        "//proto:ray_export",
        "//server/engine",
        "//server/ray/convert",
        "//server/ray/raylet",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)
