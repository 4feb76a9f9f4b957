cc_library(
    name = "ray",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//server/app:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base/async",
        "//net",
        "//proto:kv",
        "//proto:ray_node",
        "//server/entities/kv",
        "//server/ray/config",
        "//server/ray/convert",
        "//server/ray/raylet",
        "//server/ray/services",
        "//server/ray/telemetry",
        "//server/ray/transport",
        "//server/schema",
        "//server/transport:call",
    ],
)
