package(default_visibility = [
    "//server:__pkg__",
    "//server/checkpoints:__pkg__",
    "//server/http:__pkg__",
    "//server/ray:__subpackages__",
    "//server/rpc:__pkg__",
    "//tests:__subpackages__",
])

cc_library(
    name = "actor_life",
    srcs = ["actor_life.cc"],
    hdrs = ["actor_life.h"],
    deps = [
        ":actor_specs",
        ":actor_table",
        ":checks",
        ":cleanups",
        ":context",
        ":group_life",
        ":host",
        ":jobs",
        ":nodes",
        ":workers",
        "//proto:actor",
        "//proto:enums",
        "//proto:group",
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
        ":filters",
        ":group_life",
        ":jobs",
        ":names",
        ":nodes",
        ":paging",
        ":rule",
        ":workers",
        "//proto:actor",
        "//proto:enums",
    ],
)

cc_library(
    name = "admin",
    srcs = ["admin.cc"],
    hdrs = ["admin.h"],
    deps = [
        ":checkpoints",
        ":cleanups",
        ":rule",
        "//base:bytes",
        "//base:version",
        "//proto:admin",
    ],
)

cc_library(
    name = "call_tally",
    hdrs = ["call_tally.h"],
    deps = [
        "//base:histogram",
        "//third_party:absl",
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
        ":group_life",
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
    name = "census",
    srcs = ["census.cc"],
    hdrs = ["census.h"],
    deps = [
        ":actor_table",
        ":group_life",
        ":jobs",
        ":nodes",
        ":task_events",
        ":tasks",
        ":workers",
        "//proto:enums",
        "//server/state:view",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "checkpoints",
    hdrs = ["checkpoints.h"],
    deps = [
        "//proto:admin",
        "//third_party:absl",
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
    name = "cluster",
    hdrs = ["cluster.h"],
    deps = [
        ":schema",
        "//proto:stored",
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
        ":actor_specs",
        ":actors",
        ":admin",
        ":cleanups",
        ":cluster",
        ":counters",
        ":groups",
        ":id_search",
        ":janitor",
        ":jobs",
        ":keys",
        ":large_values",
        ":messages",
        ":nodes",
        ":objects",
        ":receipts",
        ":restoration",
        ":rule",
        ":scheduler",
        ":settings",
        ":task_events",
        ":tasks",
        ":workers",
        "//base:log",
        "//server/state:snapshot",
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
        ":group_life",
        ":jobs",
        ":nodes",
        ":schema",
        ":task_events",
        ":tasks",
        ":workers",
    ],
)

cc_library(
    name = "id_prefix",
    srcs = ["id_prefix.cc"],
    hdrs = ["id_prefix.h"],
    deps = [
        "//base:compat",
        "//third_party:absl",
    ],
)

cc_library(
    name = "id_search",
    srcs = ["id_search.cc"],
    hdrs = ["id_search.h"],
    deps = [
        ":census",
        ":checks",
        ":id_prefix",
        ":objects",
        ":rule",
        ":task_events",
        "//proto:admin",
        "//third_party:absl",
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
        ":actor_table",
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
    name = "quota",
    srcs = ["quota.cc"],
    hdrs = ["quota.h"],
    deps = [
        ":context",
        ":schema",
        "//base:status",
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
    name = "restoration",
    srcs = ["restoration.cc"],
    hdrs = ["restoration.h"],
    deps = [
        ":cascades",
        ":cleanups",
        ":cluster",
        ":jobs",
        ":keys",
        ":nodes",
        ":receipts",
        ":workers",
        ":world",
        "//base:bytes",
        "//server/state:stored",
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
        "//base:bytes",
        "//proto:common",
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
        ":filters",
        ":nodes",
        ":paging",
        ":rule",
        ":schema",
        "//proto:worker",
    ],
)

cc_library(
    name = "world",
    srcs = ["world.cc"],
    hdrs = ["world.h"],
    deps = [
        ":call_tally",
        ":deadlines",
        ":message_bus",
        ":options",
        ":runtime",
        "//base:event_loop",
        "//base:random",
        "//proto:common",
        "//server/state:committer",
        "//server/state:watch_hub",
        "//third_party:absl",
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
        "//base:log",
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
        ":filters",
        ":jobs",
        ":nodes",
        ":paging",
        ":rule",
        ":schema",
        "//proto:enums",
        "//proto:task",
    ],
)

cc_library(
    name = "actor_driver",
    srcs = ["actor_driver.cc"],
    hdrs = ["actor_driver.h"],
    deps = [
        ":actor_life",
        ":capacity",
        ":checks",
        ":group_life",
        ":nodes",
        ":reconciler",
        ":runtime",
        ":turns",
        ":worker_stopper",
        ":workers",
        "//proto:command",
        "//proto:label_selector",
    ],
)

cc_library(
    name = "actor_specs",
    srcs = ["actor_specs.cc"],
    hdrs = ["actor_specs.h"],
    deps = [
        ":context",
        ":large_values",
        ":schema",
    ],
)

cc_library(
    name = "actor_table",
    srcs = ["actor_table.cc"],
    hdrs = ["actor_table.h"],
    deps = [
        ":schema",
        "//base:bytes",
        "//proto:actor",
    ],
)

cc_library(
    name = "capacity",
    srcs = ["capacity.cc"],
    hdrs = ["capacity.h"],
    deps = [
        ":actor_table",
        ":checks",
        ":group_life",
        ":host",
        ":nodes",
        ":world",
    ],
)

cc_library(
    name = "group_driver",
    srcs = ["group_driver.cc"],
    hdrs = ["group_driver.h"],
    deps = [
        ":capacity",
        ":checks",
        ":group_life",
        ":nodes",
        ":placement",
        ":reconciler",
        ":runtime",
        ":turns",
    ],
)

cc_library(
    name = "group_life",
    srcs = ["group_life.cc"],
    hdrs = ["group_life.h"],
    deps = [
        ":cleanups",
        ":context",
        ":schema",
        "//proto:command",
    ],
)

cc_library(
    name = "groups",
    srcs = ["groups.cc"],
    hdrs = ["groups.h"],
    deps = [
        ":actor_table",
        ":checks",
        ":cleanups",
        ":filters",
        ":group_life",
        ":jobs",
        ":names",
        ":paging",
        ":rule",
        "//proto:group",
    ],
)

cc_library(
    name = "host",
    hdrs = ["host.h"],
    deps = ["//proto:node"],
)

cc_library(
    name = "node_commands",
    srcs = ["node_commands.cc"],
    hdrs = ["node_commands.h"],
    deps = [
        ":checks",
        ":nodes",
        ":rule",
        ":runtime",
        ":schema",
        "//third_party:absl",
    ],
)

cc_library(
    name = "placement",
    srcs = ["placement.cc"],
    hdrs = ["placement.h"],
    deps = [
        ":host",
        "//proto:group",
        "//proto:label_selector",
        "//third_party:absl",
    ],
)

cc_library(
    name = "reconciler",
    srcs = ["reconciler.cc"],
    hdrs = ["reconciler.h"],
    deps = [
        ":actor_table",
        ":checks",
        ":context",
        ":group_life",
        ":nodes",
        ":runtime",
        ":schema",
    ],
)

cc_library(
    name = "runtime",
    hdrs = ["runtime.h"],
    deps = [
        "//proto:command",
        "//third_party:absl",
    ],
)

cc_library(
    name = "scheduler",
    srcs = ["scheduler.cc"],
    hdrs = ["scheduler.h"],
    deps = [
        ":actor_driver",
        ":capacity",
        ":group_driver",
        ":node_commands",
        ":reconciler",
    ],
)

cc_library(
    name = "settings",
    hdrs = ["settings.h"],
    deps = [":schema"],
)

cc_library(
    name = "worker_stopper",
    srcs = ["worker_stopper.cc"],
    hdrs = ["worker_stopper.h"],
    deps = [
        ":actor_table",
        ":checks",
        ":runtime",
        ":workers",
        ":world",
        "//base:later",
        "//proto:command",
    ],
)

cc_library(
    name = "operations",
    srcs = ["operations.cc"],
    hdrs = ["operations.h"],
    deps = [
        ":context",
        ":large_values",
        ":quota",
    ],
)

cc_library(
    name = "filters",
    hdrs = ["filters.h"],
    deps = [
        ":checks",
        ":schema",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "names",
    srcs = ["names.cc"],
    hdrs = ["names.h"],
    deps = [
        ":checks",
        ":context",
        ":schema",
    ],
)

cc_library(
    name = "turns",
    hdrs = ["turns.h"],
    deps = [
        "//base:event_loop",
        "//storage:batch",
    ],
)
