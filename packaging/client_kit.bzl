"""Gathers what a program needs to be built against the client library without Bazel."""

load(":link_inputs.bzl", "gather")

def _client_kit(ctx):
    linked = ctx.attr.library[CcInfo]
    objects, flags = gather(ctx, [linked])
    headers = [
        header
        for header in linked.compilation_context.headers.to_list()
        if any([header.short_path.startswith(start) for start in ctx.attr.public])
    ]
    kit = ctx.actions.declare_directory(ctx.label.name)

    # With `q`, objects of one name from different folders are all kept.
    steps = ["mkdir -p %s/lib" % kit.path]
    steps.append("ar qcsD %s/lib/libgcs.a %s" % (kit.path, " ".join([o.path for o in objects])))
    for header in headers:
        name = header.short_path if header.is_source else header.short_path[len("proto/"):]
        steps.append("install -Dm644 %s %s/include/gcs/%s" % (header.path, kit.path, name))
    steps.append("echo $(cat %s) >%s/link_flags" % (flags.path, kit.path))
    ctx.actions.run_shell(
        inputs = objects + headers + [flags],
        outputs = [kit],
        command = " && ".join(steps),
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([kit]))]

client_kit = rule(_client_kit, attrs = {
    "library": attr.label(providers = [CcInfo]),
    "public": attr.string_list(doc = "How the paths of the installed headers start."),
})
