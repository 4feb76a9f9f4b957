"""The rule for this project's tests."""

def gcs_test(name, deps, data = [], size = "medium"):
    """A GoogleTest binary from NAME.cc. Its own code is not optimised, to compile quickly."""
    native.cc_test(
        name = name,
        size = size,
        srcs = [name + ".cc"],
        copts = ["-O0"],
        data = data + ["//tests/support:tsan.supp"],
        deps = deps + ["//tests/support:main"],
    )
