"""Compiles a shader with nothing but declared inputs, the compiler among them."""

def _chiaro_shader(ctx):
    arguments = ctx.actions.args()
    arguments.add("compile", ctx.file.src).add("-o", ctx.outputs.out).add_all(ctx.attr.flags)
    ctx.actions.run(
        executable = ctx.executable.compiler,
        arguments = [arguments],
        inputs = [ctx.file.src] + ctx.files.hdrs,
        outputs = [ctx.outputs.out],
        # chiaro reads no variable. Some builds of Bazel need `--action_env` for their own wrapper of the process.
        use_default_shell_env = True,
        mnemonic = "Chiaro",
        progress_message = "Compiling %{input}",
    )

chiaro_shader = rule(
    implementation = _chiaro_shader,
    attrs = {
        "src": attr.label(mandatory = True, allow_single_file = True),
        "out": attr.output(mandatory = True),
        "compiler": attr.label(mandatory = True, allow_single_file = True, executable = True, cfg = "exec"),
        "flags": attr.string_list(doc = "Those of `chiaro compile`. Paths start from the workspace."),
        "hdrs": attr.label_list(allow_files = True, doc = "The files that the shader includes."),
    },
)
