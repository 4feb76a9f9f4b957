"""Runs clang-tidy as a build action, so that only changed files are checked again."""

def _flags(ctx, compilation):
    flags = ctx.fragments.cpp.cxxopts + ["-DNDEBUG"]
    flags += ["-D" + define for define in compilation.defines.to_list()]
    for folder in compilation.quote_includes.to_list():
        flags += ["-iquote", folder]
    for folder in compilation.includes.to_list():
        flags += ["-I", folder]
    for folder in compilation.system_includes.to_list():
        flags += ["-isystem", folder]
    return flags

def _clang_tidy(target, ctx):
    if CcInfo not in target:
        return []
    compilation = target[CcInfo].compilation_context
    stamps = []
    for source in getattr(ctx.rule.files, "srcs", []):
        if not source.is_source or source.extension != "cc":
            continue
        stamp = ctx.actions.declare_file("%s.%s.tidy" % (target.label.name, source.basename))
        ctx.actions.run(
            executable = ctx.file._runner,
            arguments = [stamp.path, source.path, "--"] + _flags(ctx, compilation),
            inputs = depset([source, ctx.file._config], transitive = [compilation.headers]),
            outputs = [stamp],
            mnemonic = "ClangTidy",
            progress_message = "Checking " + source.short_path,
            use_default_shell_env = True,
        )
        stamps.append(stamp)
    return [OutputGroupInfo(tidy = depset(stamps))]

clang_tidy = aspect(
    implementation = _clang_tidy,
    fragments = ["cpp"],
    attrs = {
        "_config": attr.label(default = "//:.clang-tidy", allow_single_file = True),
        "_runner": attr.label(default = "//tools:run_tidy", allow_single_file = True),
    },
)
