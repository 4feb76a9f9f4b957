# Shared by gcsctl and the status page, so it knows neither the client nor the server.
cc_library(
    name = "explain",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//cli/commands:__pkg__",
        "//server/http:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//proto:actor",
        "//proto:enums",
        "//proto:group",
        "//proto:job",
        "//proto:json",
        "//proto:node",
        "//proto:task",
        "//proto:worker",
        "//third_party:absl",
    ],
)
