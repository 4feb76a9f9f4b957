PAGE = [path[len("page/"):] for path in glob(["page/*"])]

# Each as a string literal.
[genrule(
    name = name + "_literal",
    srcs = ["page/" + name],
    outs = [name + ".inc"],
    cmd = """(printf 'R"file('; cat $<; echo ')file"') >$@""",
) for name in PAGE]

cc_library(
    name = "http",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    textual_hdrs = [name + ".inc" for name in PAGE],
    visibility = ["//server/app:__pkg__"],
    deps = [
        "//base",
        "//base/async",
        "//net",
        "//proto:admin",
        "//proto:enums",
        "//proto:json",
        "//server/engine",
        "//server/entities/admin",
        "//server/entities/common",
        "//server/schema",
        "//server/state",
        "//server/transport:call",
        "//third_party:absl",
        "//third_party:httplib",
        "//third_party:prometheus",
    ],
)
