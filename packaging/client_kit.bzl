"""Gathers what a program needs to be built against the client library without Bazel."""

load(":link_inputs.bzl", "gather", "objects_of")

# Where a header is installed, within include/gcs. None for one that is not public.
def _installed_name(header):
    if header.short_path.startswith("proto/gcs/v1/"):
        return header.short_path[len("proto/"):]
    return header.short_path.partition("_virtual_includes/headers/gcs/")[2] or None

def _client_kit(ctx):
    linked = ctx.attr.library[CcInfo]
    objects, flags = gather(ctx, [linked])
    server_objects = [one for one in objects_of([ctx.attr.testing[CcInfo]]) if one not in objects]
    headers = [one for one in linked.compilation_context.headers.to_list() if _installed_name(one)]
    kit = ctx.actions.declare_directory(ctx.label.name)

    # With `q`, objects of one name from different folders are all kept.
    steps = ["mkdir -p %s/lib" % kit.path]
    for name, members in [("gcs", objects), ("gcs_testing", server_objects)]:
        steps.append("ar qcsD %s/lib/lib%s.a %s" % (kit.path, name, " ".join([o.path for o in members])))
    for header in headers:
        steps.append("install -Dm644 %s %s/include/gcs/%s" % (header.path, kit.path, _installed_name(header)))
    steps.append("echo $(cat %s) >%s/link_flags" % (flags.path, kit.path))
    ctx.actions.run_shell(
        inputs = objects + server_objects + headers + [flags],
        outputs = [kit],
        command = " && ".join(steps),
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([kit]))]

client_kit = rule(_client_kit, attrs = {
    "library": attr.label(providers = [CcInfo]),
    "testing": attr.label(providers = [CcInfo], doc = "What it adds goes into a second archive."),
})
