workspace(name = "gcs")

# Bazel would download these three. The local stand-ins keep the build offline.
local_repository(
    name = "rules_cc",
    path = "third_party/bazel/rules_cc",
)

local_repository(
    name = "rules_java",
    path = "third_party/bazel/rules_java",
)

local_repository(
    name = "remote_coverage_tools",
    path = "third_party/bazel/coverage",
)
