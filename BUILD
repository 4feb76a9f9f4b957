exports_files([
    ".clang-tidy",
    "README.md",
])

# The public headers again under gcs/, where no header of an application's own can hide them. They
# include each other by relative paths, for the same reason.
cc_library(
    name = "headers",
    hdrs = ["//%s:public_headers" % folder for folder in [
        "accessors",
        "base",
        "client",
        "net",
        "recipes",
        "testing",
    ]],
    include_prefix = "gcs",
    strip_include_prefix = "/",
    visibility = ["//client:__pkg__"],
)
