package(default_visibility = [
    "//server:__pkg__",
    "//tests:__subpackages__",
])

cc_library(
    name = "actor_queries",
    srcs = ["actor_queries.cc"],
    hdrs = ["actor_queries.h"],
    deps = [
        ":actor_records",
        ":records",
        ":routes",
        "//server/control:actor_table",
        "//server/control:actors",
        "//server/control:names",
    ],
)

cc_library(
    name = "actor_records",
    srcs = ["actor_records.cc"],
    hdrs = ["actor_records.h"],
    deps = [
        ":addresses",
        ":death_causes",
        ":records",
        ":wire",
        "//base:ray_release",
        "//proto:actor",
        "//proto:label_selector",
        "//proto:ray_actor",
        "//proto:ray_selector_2_50",
        "//server/control:actor_specs",
        "//server/control:nodes",
        "//server/control:world",
    ],
)

cc_library(
    name = "actors",
    srcs = ["actors.cc"],
    hdrs = ["actors.h"],
    deps = [
        ":actor_records",
        ":addresses",
        ":announcer",
        ":death_causes",
        ":raylets",
        ":records",
        ":shared",
        "//proto:ray_actor",
        "//server/control:actor_life",
        "//server/control:actor_specs",
        "//server/control:actors",
        "//server/control:nodes",
        "//server/control:workers",
    ],
)

cc_library(
    name = "addresses",
    hdrs = ["addresses.h"],
    deps = [
        ":wire",
        "//proto:common",
        "//proto:ray_common",
    ],
)

cc_library(
    name = "announcer",
    srcs = ["announcer.cc"],
    hdrs = ["announcer.h"],
    deps = [
        ":actor_records",
        ":event_file",
        ":job_records",
        ":node_records",
        ":publisher",
        ":records",
        ":worker_records",
        "//base:log",
        "//proto:ray_job",
        "//server/control:actor_table",
        "//server/control:jobs",
        "//server/control:messages",
        "//server/control:nodes",
        "//server/control:workers",
    ],
)

cc_library(
    name = "autoscaler",
    srcs = ["autoscaler.cc"],
    hdrs = ["autoscaler.h"],
    deps = [
        ":announcer",
        ":cluster_state",
        ":keys",
        ":loads",
        ":syncer",
        "//proto:ray_autoscaler",
        "//proto:ray_raylet",
    ],
)

cc_library(
    name = "call",
    hdrs = ["call.h"],
    deps = [
        "//base:executor",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "channels",
    srcs = ["channels.cc"],
    hdrs = ["channels.h"],
    deps = [
        ":wire",
        "//base:ray_release",
        "//proto:ray_channels_2_50",
        "//proto:ray_channels_2_51",
        "//proto:ray_channels_2_57",
        "//proto:ray_pubsub",
    ],
)

cc_library(
    name = "cluster_state",
    srcs = ["cluster_state.cc"],
    hdrs = ["cluster_state.h"],
    deps = [
        ":group_records",
        ":loads",
        ":node_records",
        ":records",
        ":syncer",
        "//proto:label_selector",
        "//proto:ray_autoscaler",
        "//server/control:group_life",
        "//server/control:nodes",
    ],
)

cc_library(
    name = "code_collector",
    srcs = ["code_collector.cc"],
    hdrs = ["code_collector.h"],
    deps = [
        ":actor_records",
        ":job_records",
        ":records",
        ":shared",
        ":wire",
        "//proto:ray_kv",
        "//server/control:actor_table",
        "//server/control:jobs",
        "//server/control:keys",
        "//third_party:absl",
    ],
)

cc_library(
    name = "countdown",
    hdrs = ["countdown.h"],
    deps = ["//base:executor"],
)

cc_library(
    name = "death_causes",
    srcs = ["death_causes.cc"],
    hdrs = ["death_causes.h"],
    deps = [
        ":node_records",
        ":wire",
        ":worker_records",
        "//proto:actor",
        "//proto:ray_actor",
        "//server/control:actor_life",
        "//server/control:checks",
        "//server/control:nodes",
        "//server/control:workers",
        "//server/state:view",
    ],
)

cc_library(
    name = "drains",
    srcs = ["drains.cc"],
    hdrs = ["drains.h"],
    deps = [
        ":records",
        ":shared",
        ":wire",
        "//proto:node",
        "//proto:ray_autoscaler",
        "//proto:ray_raylet",
        "//server/control:cleanups",
        "//server/control:nodes",
    ],
)

cc_library(
    name = "event_file",
    srcs = ["event_file.cc"],
    hdrs = ["event_file.h"],
    deps = [
        ":wire",
        "//base:log",
        "//server/control:world",
        "//third_party:json",
    ],
)

cc_library(
    name = "front",
    srcs = ["front.cc"],
    hdrs = ["front.h"],
    deps = [
        ":actor_queries",
        ":actors",
        ":autoscaler",
        ":code_collector",
        ":front_options",
        ":gauges",
        ":groups",
        ":jobs",
        ":keys",
        ":nodes",
        ":owners",
        ":records",
        ":resources",
        ":task_queries",
        ":unary",
        ":usage",
        ":workers",
        "//base:token",
        "//proto:kv",
        "//server/control:keys",
        "//server/control:settings",
        "//server/control:world",
        "//server/rpc:listen_options",
        "//server/rpc:protocol",
    ],
)

cc_library(
    name = "front_options",
    hdrs = ["front_options.h"],
    deps = [":settings"],
)

cc_library(
    name = "gauges",
    srcs = ["gauges.cc"],
    hdrs = ["gauges.h"],
    deps = [
        ":metric_reports",
        ":node_records",
        ":records",
        ":shared",
        "//proto:enums",
        "//server/control:actor_table",
        "//server/control:group_life",
        "//server/control:jobs",
        "//server/control:nodes",
    ],
)

cc_library(
    name = "group_records",
    srcs = ["group_records.cc"],
    hdrs = ["group_records.h"],
    deps = [
        ":records",
        ":wire",
        "//base:ray_release",
        "//proto:command",
        "//proto:ray_group",
        "//proto:ray_group_2_56",
        "//server/control:group_life",
        "//server/control:world",
    ],
)

cc_library(
    name = "groups",
    srcs = ["groups.cc"],
    hdrs = ["groups.h"],
    deps = [
        ":group_records",
        ":records",
        ":shared",
        ":wire",
        "//proto:ray_group",
        "//server/control:actor_table",
        "//server/control:group_life",
        "//server/control:groups",
        "//server/control:jobs",
        "//server/control:names",
    ],
)

cc_library(
    name = "import",
    srcs = ["import.cc"],
    hdrs = ["import.h"],
    deps = [
        ":actor_records",
        ":addresses",
        ":death_causes",
        ":group_records",
        ":job_records",
        ":node_records",
        ":records",
        ":wire",
        ":worker_records",
        "//proto:ray_actor",
        "//proto:ray_group",
        "//proto:ray_job",
        "//proto:ray_node",
        "//proto:ray_worker",
        "//server/control:actor_life",
        "//server/control:actor_specs",
        "//server/control:actors",
        "//server/control:cleanups",
        "//server/control:counters",
        "//server/control:group_life",
        "//server/control:jobs",
        "//server/control:keys",
        "//server/control:large_values",
        "//server/control:nodes",
        "//server/control:workers",
        "//server/control:world",
    ],
)

cc_library(
    name = "job_records",
    srcs = ["job_records.cc"],
    hdrs = ["job_records.h"],
    deps = [
        ":addresses",
        ":records",
        ":wire",
        "//proto:job",
        "//proto:ray_job",
    ],
)

cc_library(
    name = "jobs",
    srcs = ["jobs.cc"],
    hdrs = ["jobs.h"],
    deps = [
        ":addresses",
        ":countdown",
        ":job_records",
        ":records",
        ":shared",
        ":wire",
        "//proto:ray_job",
        "//proto:ray_raylet",
        "//server/control:cleanups",
        "//server/control:jobs",
        "//server/control:keys",
        "//server/control:nodes",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "keys",
    srcs = ["keys.cc"],
    hdrs = ["keys.h"],
    deps = [
        ":shared",
        ":wire",
        "//proto:ray_kv",
        "//server/control:checks",
        "//server/control:keys",
        "//third_party:absl",
    ],
)

cc_library(
    name = "leases",
    srcs = ["leases.cc"],
    hdrs = ["leases.h"],
    deps = [
        ":addresses",
        ":wire",
        "//proto:command",
        "//proto:ray_raylet",
        "//server/control:actor_life",
    ],
)

cc_library(
    name = "loads",
    srcs = ["loads.cc"],
    hdrs = ["loads.h"],
    deps = [
        ":records",
        ":shared",
        ":wire",
        "//proto:ray_raylet",
        "//proto:ray_resource",
        "//server/control:nodes",
    ],
)

cc_library(
    name = "logs",
    srcs = ["logs.cc"],
    hdrs = ["logs.h"],
    deps = [
        "//base:environment",
        "//base:files",
        "//base:log",
        "//base:mutex",
        "//base:ray_release",
        "//base:status",
        "//server:logging",
        "//third_party:absl",
        "//third_party:crash_traces",
        "//third_party:json",
    ],
)

cc_library(
    name = "mailbox",
    hdrs = ["mailbox.h"],
)

cc_library(
    name = "node_records",
    srcs = ["node_records.cc"],
    hdrs = ["node_records.h"],
    deps = [
        ":records",
        ":wire",
        "//proto:node",
        "//proto:ray_node",
    ],
)

cc_library(
    name = "nodes",
    srcs = ["nodes.cc"],
    hdrs = ["nodes.h"],
    deps = [
        ":node_records",
        ":records",
        ":shared",
        ":syncer",
        "//proto:ray_node",
        "//proto:ray_raylet",
        "//server/control:cleanups",
        "//server/control:nodes",
    ],
)

cc_library(
    name = "owners",
    srcs = ["owners.cc"],
    hdrs = ["owners.h"],
    deps = [
        ":records",
        ":shared",
        "//proto:ray_raylet",
        "//server/control:actor_life",
    ],
)

cc_library(
    name = "peers",
    srcs = ["peers.cc"],
    hdrs = ["peers.h"],
    deps = [
        ":records",
        ":settings",
        "//base:direct_channel",
        "//base:grpc_bytes",
        "//base:grpc_loop",
        "//base:host_port",
        "//base:tls",
        "//base:token",
        "//proto:common",
        "//proto:methods",
        "//proto:ray_raylet",
        "//server/control:nodes",
        "//server/control:workers",
        "//server/control:world",
        "//third_party:absl",
        "//third_party:grpc",
    ],
)

cc_library(
    name = "probes",
    srcs = ["probes.cc"],
    hdrs = ["probes.h"],
    deps = [
        ":records",
        ":shared",
        "//proto:grpc_health",
        "//server/control:nodes",
    ],
)

cc_library(
    name = "publisher",
    srcs = ["publisher.cc"],
    hdrs = ["publisher.h"],
    deps = [
        ":channels",
        ":mailbox",
        ":routes",
        ":settings",
        "//server/control:checks",
    ],
)

cc_library(
    name = "raylets",
    srcs = ["raylets.cc"],
    hdrs = ["raylets.h"],
    deps = [
        ":actor_records",
        ":countdown",
        ":death_causes",
        ":group_records",
        ":leases",
        ":records",
        ":shared",
        ":wire",
        "//base:later",
        "//proto:ray_raylet",
        "//server/control:actor_life",
        "//server/control:nodes",
        "//server/control:runtime",
        "//server/control:workers",
    ],
)

cc_library(
    name = "records",
    srcs = ["records.cc"],
    hdrs = ["records.h"],
    deps = [
        ":wire",
        "//server/control:checks",
        "//server/control:context",
        "//server/control:schema",
    ],
)

cc_library(
    name = "resources",
    srcs = ["resources.cc"],
    hdrs = ["resources.h"],
    deps = [
        ":group_records",
        ":loads",
        ":records",
        "//server/control:group_life",
        "//server/control:host",
        "//server/control:nodes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "routes",
    hdrs = ["routes.h"],
    deps = [
        ":call",
        "//server/control:operations",
    ],
)

cc_library(
    name = "settings",
    srcs = ["settings.cc"],
    hdrs = ["settings.h"],
    deps = [
        ":unsupported_settings",
        "//base:bytes",
        "//base:limits",
        "//base:ray_release",
        "//base:status",
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_library(
    name = "shared",
    hdrs = ["shared.h"],
    deps = [
        ":peers",
        ":routes",
        ":settings",
    ],
)

cc_library(
    name = "stock_redis",
    srcs = ["stock_redis.cc"],
    hdrs = ["stock_redis.h"],
    deps = [
        ":group_records",
        ":import",
        "//base:bytes",
        "//base:log",
        "//base:ray_release",
        "//server/control:world",
        "//storage:redis_connection",
        "//storage:store_url",
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_library(
    name = "syncer",
    srcs = ["syncer.cc"],
    hdrs = ["syncer.h"],
    deps = [
        ":drains",
        ":probes",
        ":records",
        "//base:grpc_bytes",
        "//proto:ray_node",
        "//proto:ray_syncer",
        "//server/control:nodes",
        "//server/rpc:server_call",
        "//third_party:absl",
    ],
)

cc_library(
    name = "task_events",
    srcs = ["task_events.cc"],
    hdrs = ["task_events.h"],
    deps = [
        ":records",
        ":shared",
        ":task_records",
        ":wire",
        ":worker_records",
        "//base:later",
        "//proto:ray_event_export",
        "//proto:ray_events",
        "//proto:ray_task_events",
        "//proto:task",
        "//server/control:jobs",
        "//server/control:task_events",
        "//server/control:workers",
        "//third_party:absl",
    ],
)

cc_library(
    name = "task_queries",
    srcs = ["task_queries.cc"],
    hdrs = ["task_queries.h"],
    deps = [
        ":records",
        ":task_events",
        ":task_records",
        "//server/control:task_events",
        "//third_party:absl",
    ],
)

cc_library(
    name = "task_records",
    srcs = ["task_records.cc"],
    hdrs = ["task_records.h"],
    deps = [
        ":records",
        ":wire",
        "//base:bytes",
        "//base:limits",
        "//proto:ray_events",
        "//proto:ray_task_events",
        "//proto:task",
    ],
)

cc_library(
    name = "token",
    srcs = ["token.cc"],
    hdrs = ["token.h"],
    deps = [
        ":settings",
        "//base:bytes",
        "//base:environment",
        "//base:files",
        "//base:log",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "unary",
    srcs = ["unary.cc"],
    hdrs = ["unary.h"],
    deps = [
        ":routes",
        ":settings",
        ":shared",
        ":wire",
        "//base:check",
        "//base:grpc_bytes",
        "//base:log",
        "//server/rpc:server_call",
        "//third_party:absl",
    ],
)

cc_library(
    name = "usage",
    srcs = ["usage.cc"],
    hdrs = ["usage.h"],
    deps = [
        ":keys",
        ":records",
        ":task_events",
        "//server/control:actor_table",
        "//server/control:group_life",
        "//server/control:workers",
    ],
)

cc_library(
    name = "wire",
    srcs = ["wire.cc"],
    hdrs = ["wire.h"],
    deps = [
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "worker_records",
    srcs = ["worker_records.cc"],
    hdrs = ["worker_records.h"],
    deps = [
        ":addresses",
        ":records",
        ":wire",
        "//proto:ray_worker",
        "//proto:worker",
    ],
)

cc_library(
    name = "workers",
    srcs = ["workers.cc"],
    hdrs = ["workers.h"],
    deps = [
        ":records",
        ":routes",
        ":worker_records",
        "//server/control:nodes",
        "//server/control:workers",
    ],
)

cc_library(
    name = "unsupported_settings",
    srcs = ["unsupported_settings.cc"],
    hdrs = ["unsupported_settings.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "metric_reports",
    srcs = ["metric_reports.cc"],
    hdrs = ["metric_reports.h"],
    deps = [
        ":wire",
        "//proto:ray_metrics",
        "//proto:ray_reporter",
    ],
)
