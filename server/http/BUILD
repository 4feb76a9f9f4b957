# A PageFile for each, with its content as a string literal.
genrule(
    name = "page_files",
    srcs = glob(["page/*"]),
    outs = ["page_files.inc"],
    cmd = """for file in $(SRCS); do
        path=/page/$${file##*/}
        case $$file in
            *.html) path=/ type='text/html; charset=utf-8' ;;
            *.css) type='text/css; charset=utf-8' ;;
            *.js) type='text/javascript; charset=utf-8' ;;
            *.svg) type=image/svg+xml ;;
        esac
        printf '{"%s", "%s", R"file(%s)file"},' "$$path" "$$type" "$$(cat "$$file")"
    done >$@""",
)

cc_library(
    name = "http",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    textual_hdrs = ["page_files.inc"],
    visibility = ["//server/app:__pkg__"],
    deps = [
        "//base",
        "//base/async",
        "//explain",
        "//net",
        "//proto:admin",
        "//proto:enums",
        "//proto:history",
        "//proto:instant",
        "//proto:json",
        "//server/app:core",
        "//server/engine",
        "//server/entities/admin",
        "//server/entities/common",
        "//server/history",
        "//server/native",
        "//server/schema",
        "//server/state",
        "//server/transport:call",
        "//third_party:absl",
        "//third_party:httplib",
        "//third_party:prometheus",
    ],
)
