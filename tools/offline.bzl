"""Stand-ins for the three repositories that Bazel would download."""

def _stand_in(ctx):
    root = ctx.path(Label("//:WORKSPACE")).dirname
    for entry in ctx.path("%s/third_party/bazel/%s" % (root, ctx.attr.folder)).readdir():
        ctx.symlink(entry, entry.basename)

_stand_in_repository = repository_rule(_stand_in, attrs = {"folder": attr.string()}, local = True)

def gcs_offline_rules():
    """Call it in a WORKSPACE that has to build without the network."""
    _stand_in_repository(name = "rules_cc", folder = "rules_cc")
    _stand_in_repository(name = "rules_java", folder = "rules_java")
    _stand_in_repository(name = "remote_coverage_tools", folder = "coverage")
