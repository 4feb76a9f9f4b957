# The server without its process and its sockets, as the tests and the simulation run it.
cc_library(
    name = "core",
    srcs = [
        "core.cc",
        "reactions.cc",
    ],
    hdrs = [
        "core.h",
        "reactions.h",
    ],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//base",
        "//server/checkpoints",
        "//server/engine",
        "//server/entities/actors",
        "//server/entities/admin",
        "//server/entities/groups",
        "//server/entities/jobs",
        "//server/entities/kv",
        "//server/entities/messages",
        "//server/entities/nodes",
        "//server/entities/objects",
        "//server/entities/tasks",
        "//server/entities/workers",
        "//server/maintenance",
        "//server/native",
        "//server/ray",
        "//server/ray/convert",
        "//server/scheduler",
        "//server/schema",
        "//server/state",
    ],
)

cc_library(
    name = "app",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "core.cc",
            "reactions.cc",
        ],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = [
            "core.h",
            "reactions.h",
        ],
    ),
    visibility = [
        "//server:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":core",
        "//base",
        "//base:command_line",
        "//base/async",
        "//proto:ray_release",
        "//server/checkpoints",
        "//server/engine",
        "//server/http",
        "//server/ray",
        "//server/ray/config",
        "//server/ray/migrate",
        "//server/ray/raylet",
        "//server/transport",
        "//server/transport:call",
        "//storage",
        "//storage:open",
        "//third_party:absl",
        "//third_party:crash_traces",
        "//third_party:grpc",
        "//third_party:json",
    ],
)
