"""The one way to plant a mutant: a library that holds many, and a program that chooses one when it starts."""

load("@rules_cc//cc:defs.bzl", "cc_library")

def _planted_sources(ctx):
    mutants = ctx.actions.declare_file(ctx.label.name + ".json")
    ctx.actions.write(mutants, ctx.attr.mutants)
    unit = ctx.actions.declare_file(ctx.label.name + ".cc")
    headers = [ctx.actions.declare_file(ctx.label.name + "/" + file.path) for file in ctx.files.srcs if file.extension == "h"]
    ctx.actions.run(
        executable = ctx.executable._plant,
        arguments = ["--mutants", mutants.path, "--unit", unit.path, "--headers", unit.path[:-len(".cc")]] +
                    (["--delete-locks"] if ctx.attr.deletes_locks else []) + [file.path for file in ctx.files.srcs],
        inputs = ctx.files.srcs + [mutants],
        outputs = headers + [unit],
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset(headers + [unit]))]

_planted = rule(
    implementation = _planted_sources,
    attrs = {
        "deletes_locks": attr.bool(),
        "mutants": attr.string(),
        "srcs": attr.label_list(allow_files = True),
        "_plant": attr.label(default = "//tests/mutants:plant", executable = True, cfg = "exec"),
    },
)

def planted_library(name, srcs, mutants, deps, deletes_locks = False, **kwargs):
    """Those sources of the library with all those mutants. Its objects are linked in place of the library's own."""
    _planted(name = name + "_sources", srcs = srcs, mutants = json.encode(mutants), deletes_locks = deletes_locks, **kwargs)
    cc_library(
        name = name,
        srcs = [name + "_sources"],
        hdrs = ["//tests/mutants:planted.h"],
        # A slip may well leave a variable unused.
        copts = ["-w", "-iquote $(BINDIR)/%s/%s_sources/src" % (native.package_name(), name)],
        deps = deps,
        alwayslink = True,
        **kwargs
    )

def _with_mutant(ctx):
    binary = ctx.attr.binary[DefaultInfo]
    link = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = link, target_file = binary.files_to_run.executable, is_executable = True)
    return [DefaultInfo(executable = link), RunEnvironmentInfo({"TPE_MUTANT": ctx.label.name})]

with_mutant = rule(
    doc = "For `bazel run`: that binary, with the mutant of this name.",
    implementation = _with_mutant,
    executable = True,
    attrs = {"binary": attr.label(executable = True, cfg = "target")},
)
