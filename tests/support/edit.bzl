"""Makes a deliberately wrong copy of a file."""

def _edited_copy(ctx):
    pairs = [text for pair in ctx.attr.edits.items() for text in pair]
    ctx.actions.run(
        executable = ctx.executable._editor,
        arguments = [ctx.file.src.path, ctx.outputs.out.path] + pairs,
        inputs = [ctx.file.src],
        outputs = [ctx.outputs.out],
        use_default_shell_env = True,
    )

edited_copy = rule(
    doc = "Each key of `edits` becomes its value. The build fails unless the key occurs exactly once, spacing aside.",
    implementation = _edited_copy,
    attrs = {
        "edits": attr.string_dict(mandatory = True),
        "out": attr.output(mandatory = True),
        "src": attr.label(allow_single_file = True, mandatory = True),
        "_editor": attr.label(default = "//tests/support:edit", executable = True, cfg = "exec"),
    },
)
