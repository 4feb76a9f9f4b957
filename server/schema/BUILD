cc_library(
    name = "schema",
    hdrs = glob(["*.h"]),
    visibility = [
        "//server:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//proto:actor",
        "//proto:command",
        "//proto:common",
        "//proto:group",
        "//proto:job",
        "//proto:kv",
        "//proto:node",
        "//proto:object",
        "//proto:stored",
        "//proto:task",
        "//proto:worker",
        "//server/state",
        "//third_party:absl",
    ],
)
