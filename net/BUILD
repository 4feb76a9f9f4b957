cc_library(
    name = "net",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//base:__pkg__",
        "//bench/load:__pkg__",
        "//client/internal:__pkg__",
        "//client:__pkg__",
        "//cli:__pkg__",
        "//server/access:__pkg__",
        "//server/app:__pkg__",
        "//server/http:__pkg__",
        "//server/kubernetes:__pkg__",
        "//server/native:__pkg__",
        "//server/ray/events:__pkg__",
        "//server/ray/heads:__pkg__",
        "//server/ray/raylet:__pkg__",
        "//server/ray/transport:__pkg__",
        "//server/ray:__pkg__",
        "//server/transport:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//base",
        "//base/async",
        "//third_party:absl",
        "//third_party:grpc",
        "//third_party:openssl",
        "//third_party:protobuf",
    ],
)

filegroup(
    name = "public_headers",
    srcs = [
        "pem_files.h",
        "tls.h",
    ],
    visibility = ["//:__pkg__"],
)
