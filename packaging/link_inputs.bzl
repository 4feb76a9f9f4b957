"""Gathers what Bazel links into a program, so that it can be linked again in another way."""

_ProgramInfo = provider(fields = ["objects", "libraries"])

def _parts(cc_infos):
    return cc_common.merge_cc_infos(cc_infos = cc_infos).linking_context.linker_inputs.to_list()

def objects_of(cc_infos):
    """Returns the objects of these libraries and of all they depend on."""
    return [one for part in _parts(cc_infos) for library in part.libraries for one in library.objects]

def gather(ctx, cc_infos):
    """As objects_of, and writes NAME.flags.

    That file has the linker's flags, one a line, with each linker script replaced by its own.
    """
    flags, scripts = [], []
    for part in _parts(cc_infos):
        flags += [flag for flag in part.user_link_flags if flag.startswith("-")]
        scripts += part.additional_inputs
    output = ctx.actions.declare_file(ctx.label.name + ".flags")
    ctx.actions.run_shell(
        inputs = scripts,
        outputs = [output],
        command = "(printf '%s\\n' {}; cat /dev/null {} | cut -d' ' -f2) >{}".format(
            " ".join(depset(flags).to_list()),
            " ".join([script.path for script in scripts]),
            output.path,
        ),
        use_default_shell_env = True,
    )
    return objects_of(cc_infos), output

def _program(target, ctx):
    return [_ProgramInfo(
        objects = target[OutputGroupInfo].compilation_outputs.to_list(),
        libraries = [dep[CcInfo] for dep in ctx.rule.attr.deps],
    )]

_program_aspect = aspect(_program)

def _link_inputs(ctx):
    program = ctx.attr.program[_ProgramInfo]
    objects, flags = gather(ctx, program.libraries + [dep[CcInfo] for dep in ctx.attr.deps])
    objects = program.objects + objects
    archive = ctx.actions.declare_file(ctx.label.name + ".a")

    # With `q`, objects of one name from different folders are all kept.
    ctx.actions.run(
        executable = "ar",
        arguments = ["qcSD", archive.path] + [one.path for one in objects],
        inputs = objects,
        outputs = [archive],
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([archive, flags]))]

link_inputs = rule(_link_inputs, doc = "Writes NAME.a and NAME.flags.", attrs = {
    "program": attr.label(aspects = [_program_aspect]),
    "deps": attr.label_list(providers = [CcInfo], doc = "Libraries to add."),
})
