package(default_visibility = ["//server:__pkg__"])

PAGE = [path[len("page/"):] for path in glob(["page/*"])]

# Each as a string literal.
[genrule(
    name = name + "_literal",
    srcs = ["page/" + name],
    outs = [name + ".inc"],
    cmd = """(printf 'R"file('; cat $<; echo ')file"') >$@""",
) for name in PAGE]

cc_library(
    name = "http_server",
    srcs = ["http_server.cc"],
    hdrs = ["http_server.h"],
    deps = [
        ":bounded_server",
        ":metrics",
        ":page_data",
        ":page_files",
        ":report",
        ":window",
        "//base:files",
        "//base:log",
        "//base:token",
        "//server/rpc:listen_options",
        "//third_party:absl",
        "//third_party:httplib",
    ],
)

cc_library(
    name = "metrics",
    srcs = ["metrics.cc"],
    hdrs = ["metrics.h"],
    deps = [
        ":report",
        ":window",
        "//base:version",
        "//third_party:absl",
        "//third_party:prometheus",
    ],
)

cc_library(
    name = "page_data",
    srcs = ["page_data.cc"],
    hdrs = ["page_data.h"],
    deps = [
        ":report",
        ":window",
        "//base:bytes",
        "//proto:enums",
        "//proto:json",
        "//server/control:census",
        "//server/control:id_prefix",
        "//server/control:nodes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "page_files",
    srcs = ["page_files.cc"],
    hdrs = ["page_files.h"],
    textual_hdrs = [name + ".inc" for name in PAGE],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "report",
    srcs = ["report.cc"],
    hdrs = ["report.h"],
    deps = [
        ":window",
        "//proto:admin",
        "//server/control:admin",
        "//server/control:call_tally",
        "//server/control:census",
    ],
)

cc_library(
    name = "window",
    srcs = ["window.cc"],
    hdrs = ["window.h"],
    deps = [
        "//base:executor",
        "//base:mutex",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "bounded_server",
    srcs = ["bounded_server.cc"],
    hdrs = ["bounded_server.h"],
    deps = [
        "//base:event_loop",
        "//base:files",
        "//base:limits",
        "//base:status",
        "//base:tls",
        "//third_party:absl",
        "//third_party:httplib",
    ],
)
