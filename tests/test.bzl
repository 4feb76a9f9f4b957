"""The rule for this project's tests."""

def gcs_test(name, deps, data = [], size = "medium", tags = []):
    """A GoogleTest binary from NAME.cc. Its own code is not optimised, to compile quickly."""
    native.cc_test(
        name = name,
        size = size,
        tags = tags,
        srcs = [name + ".cc"],
        copts = ["-O0"],
        data = data + ["//tests/support:tsan.supp"],
        deps = deps + ["//tests/support:main"],
    )

def gcs_fuzzer(name, deps):
    """A libFuzzer target from NAME.cc. Any build compiles it, and `./dev fuzz` links it."""
    native.cc_library(name = name + "_entry", srcs = [name + ".cc"], deps = deps, alwayslink = True)
    native.cc_binary(
        name = name,
        linkopts = ["-fsanitize=fuzzer"],
        tags = ["manual"],
        deps = [name + "_entry"],
    )
