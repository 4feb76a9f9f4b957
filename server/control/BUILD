package(default_visibility = [
    "//server:__pkg__",
    "//server/rpc:__pkg__",
    "//tests:__subpackages__",
])

cc_library(
    name = "actor_life",
    srcs = ["actor_life.cc"],
    hdrs = ["actor_life.h"],
    deps = [
        ":checks",
        ":context",
        ":nodes",
        ":schema",
        ":workers",
        "//proto:actor",
        "//proto:enums",
    ],
)

cc_library(
    name = "actors",
    srcs = ["actors.cc"],
    hdrs = ["actors.h"],
    deps = [
        ":actor_checkpoints",
        ":actor_life",
        ":checks",
        ":jobs",
        ":nodes",
        ":paging",
        ":rule",
        ":workers",
        "//proto:enums",
    ],
)

cc_library(
    name = "admin",
    srcs = ["admin.cc"],
    hdrs = ["admin.h"],
    deps = [
        ":cleanups",
        ":rule",
        "//base:bytes",
        "//base:version",
        "//proto:admin",
    ],
)

cc_library(
    name = "cascades",
    srcs = ["cascades.cc"],
    hdrs = ["cascades.h"],
    deps = [
        ":actor_life",
        ":cleanups",
        ":context",
        ":jobs",
        ":keys",
        ":large_values",
        ":objects",
        ":tasks",
        ":workers",
        "//base:bytes",
    ],
)

cc_library(
    name = "checks",
    srcs = ["checks.cc"],
    hdrs = ["checks.h"],
    deps = [
        ":context",
        ":schema",
        "//base:bytes",
    ],
)

cc_library(
    name = "cleanups",
    hdrs = ["cleanups.h"],
    deps = [
        ":context",
        ":schema",
    ],
)

cc_library(
    name = "context",
    hdrs = ["context.h"],
    deps = [
        ":world",
        "//base:status",
        "//server/state:transaction",
    ],
)

cc_library(
    name = "core",
    srcs = ["core.cc"],
    hdrs = ["core.h"],
    deps = [
        ":actor_checkpoints",
        ":actor_life",
        ":actors",
        ":admin",
        ":cleanups",
        ":counters",
        ":janitor",
        ":jobs",
        ":keys",
        ":large_values",
        ":messages",
        ":nodes",
        ":objects",
        ":receipts",
        ":rule",
        ":task_events",
        ":tasks",
        ":workers",
        "//base:log",
    ],
)

cc_library(
    name = "counters",
    hdrs = ["counters.h"],
    deps = [
        ":schema",
        "//proto:stored",
        "//server/state:transaction",
    ],
)

cc_library(
    name = "deadlines",
    srcs = ["deadlines.cc"],
    hdrs = ["deadlines.h"],
    deps = [
        "//base:event_loop",
        "//server/state:table",
        "//third_party:absl",
    ],
)

cc_library(
    name = "evictor",
    srcs = ["evictor.cc"],
    hdrs = ["evictor.h"],
    deps = [
        ":actor_checkpoints",
        ":actor_life",
        ":context",
        ":jobs",
        ":nodes",
        ":task_events",
        ":tasks",
        ":workers",
    ],
)

cc_library(
    name = "janitor",
    srcs = ["janitor.cc"],
    hdrs = ["janitor.h"],
    deps = [
        ":cascades",
        ":cleanups",
        ":evictor",
        ":keys",
        ":nodes",
        ":receipts",
        ":tasks",
    ],
)

cc_library(
    name = "jobs",
    srcs = ["jobs.cc"],
    hdrs = ["jobs.h"],
    deps = [
        ":checks",
        ":cleanups",
        ":counters",
        ":nodes",
        ":paging",
        ":rule",
        ":schema",
        "//proto:job",
    ],
)

cc_library(
    name = "keys",
    srcs = ["keys.cc"],
    hdrs = ["keys.h"],
    deps = [
        ":checks",
        ":cleanups",
        ":jobs",
        ":large_values",
        ":nodes",
        ":paging",
        ":rule",
        ":schema",
        "//proto:kv",
        "//third_party:absl",
    ],
)

cc_library(
    name = "large_values",
    srcs = ["large_values.cc"],
    hdrs = ["large_values.h"],
    deps = [
        ":cleanups",
        ":context",
        ":schema",
        "//base:bytes",
        "//proto:stored",
    ],
)

cc_library(
    name = "message_bus",
    srcs = ["message_bus.cc"],
    hdrs = ["message_bus.h"],
    deps = [
        "//base:bytes",
        "//base:limits",
        "//base:random",
        "//server/state:feed",
        "//third_party:absl",
    ],
)

cc_library(
    name = "messages",
    srcs = ["messages.cc"],
    hdrs = ["messages.h"],
    deps = [
        ":checks",
        ":rule",
        "//proto:message",
    ],
)

cc_library(
    name = "objects",
    srcs = ["objects.cc"],
    hdrs = ["objects.h"],
    deps = [
        ":checks",
        ":nodes",
        ":paging",
        ":rule",
        ":schema",
        "//proto:object",
    ],
)

cc_library(
    name = "options",
    hdrs = ["options.h"],
    deps = [
        "//base:limits",
        "//third_party:absl",
    ],
)

cc_library(
    name = "paging",
    srcs = ["paging.cc"],
    hdrs = ["paging.h"],
    deps = [
        ":context",
        "//base:bytes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "receipts",
    srcs = ["receipts.cc"],
    hdrs = ["receipts.h"],
    deps = [
        ":context",
        ":counters",
        ":schema",
        "//base:bytes",
        "//proto:stored",
        "//third_party:absl",
    ],
)

cc_library(
    name = "rule",
    hdrs = ["rule.h"],
    deps = [
        ":context",
        "//proto:methods",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "schema",
    hdrs = ["schema.h"],
    deps = [
        "//server/state:table",
        "//third_party:absl",
    ],
)

cc_library(
    name = "task_events",
    srcs = ["task_events.cc"],
    hdrs = ["task_events.h"],
    deps = [
        ":checks",
        ":paging",
        ":rule",
        ":schema",
        ":tasks",
        "//proto:task",
    ],
)

cc_library(
    name = "workers",
    srcs = ["workers.cc"],
    hdrs = ["workers.h"],
    deps = [
        ":checks",
        ":cleanups",
        ":nodes",
        ":paging",
        ":rule",
        ":schema",
        "//proto:worker",
    ],
)

cc_library(
    name = "world",
    hdrs = ["world.h"],
    deps = [
        ":deadlines",
        ":message_bus",
        ":options",
        "//base:event_loop",
        "//base:random",
        "//server/state:committer",
        "//server/state:watch_hub",
    ],
)

cc_library(
    name = "actor_checkpoints",
    srcs = ["actor_checkpoints.cc"],
    hdrs = ["actor_checkpoints.h"],
    deps = [
        ":actor_life",
        ":checks",
        ":large_values",
        ":paging",
        ":rule",
        ":schema",
        "//proto:actor",
    ],
)

cc_library(
    name = "nodes",
    srcs = [
        "nodes.cc",
        "resources.cc",
    ],
    hdrs = [
        "nodes.h",
        "resources.h",
    ],
    deps = [
        ":checks",
        ":cleanups",
        ":paging",
        ":rule",
        ":schema",
        "//proto:node",
    ],
)

cc_library(
    name = "tasks",
    srcs = [
        "task_leases.cc",
        "tasks.cc",
    ],
    hdrs = [
        "task_leases.h",
        "tasks.h",
    ],
    deps = [
        ":checks",
        ":jobs",
        ":nodes",
        ":paging",
        ":rule",
        ":schema",
        "//proto:enums",
        "//proto:task",
    ],
)
