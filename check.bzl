"""tpe_check_test: a cc_test whose code, and that of all its dependencies, tpe::check can schedule."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")

# CMakeLists.txt has the same.
_FLAGS = [
    "-fsanitize=thread",
    "-DTPE_CHECK",
    "-DTPE_PLATFORM_NAME=checked",
    "-g",
    "-U_FORTIFY_SOURCE",  # its copies would go unseen
    "-Wno-tsan",  # g++ warns that ThreadSanitizer ignores fences, which tpe::check does not
    "-Wno-unknown-warning-option",
]

_COPT = "//command_line_option:copt"
_STRIP = "//command_line_option:strip"
_ALLOWLIST = {"_allowlist_function_transition": attr.label(default = "@bazel_tools//tools/allowlists/function_transition_allowlist")}

# What Bazel reads from the test itself, and not from its binary.
_TEST_ATTRIBUTES = ["args", "flaky", "local", "shard_count", "size", "tags", "timeout", "visibility"]

def _add_flags(settings, _attr):
    return {_COPT: settings[_COPT] + _FLAGS, _STRIP: "never"}

def _remove_flags(settings, _attr):
    return {_COPT: [flag for flag in settings[_COPT] if flag not in _FLAGS], _STRIP: "sometimes"}

_instrument = transition(implementation = _add_flags, inputs = [_COPT], outputs = [_COPT, _STRIP])
_do_not_instrument = transition(implementation = _remove_flags, inputs = [_COPT], outputs = [_COPT, _STRIP])

def _forward(ctx):
    target = ctx.attr.target[0]

    # The file that buildifier would load it from is newer than the rules_cc that we support.
    # buildifier: disable=native-cc-info
    return [DefaultInfo(files = target[DefaultInfo].files)] + ([target[CcInfo]] if CcInfo in target else [])

# A target as it is built outside the test: the checker's own runtime, or a library that no run calls.
uninstrumented = rule(
    implementation = _forward,
    attrs = dict(_ALLOWLIST, target = attr.label(cfg = _do_not_instrument)),
)

def _run_binary(ctx):
    binary = ctx.attr.binary[0][DefaultInfo]
    link = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = link, target_file = binary.files_to_run.executable, is_executable = True)
    runfiles = ctx.runfiles(ctx.files.data).merge_all(
        [binary.default_runfiles] + [data[DefaultInfo].default_runfiles for data in ctx.attr.data],
    )
    env = {name: ctx.expand_location(value, ctx.attr.data) for name, value in ctx.attr.env.items()}
    return [DefaultInfo(executable = link, runfiles = runfiles), RunEnvironmentInfo(env, ctx.attr.env_inherit)]

_instrumented_test = rule(
    implementation = _run_binary,
    test = True,
    attrs = dict(
        _ALLOWLIST,
        binary = attr.label(cfg = _instrument),
        data = attr.label_list(allow_files = True),
        env = attr.string_dict(),
        env_inherit = attr.string_list(),
    ),
)

def tpe_check_test(name, deps = [], data = [], env = {}, env_inherit = [], search_shards = None, **kwargs):
    """A cc_test that can include tpe/check.h.

    Args:
      name: as for cc_test.
      deps: as for cc_test. They are built again with the instrumentation, and so is tpe, which need not be listed.
      data: as for cc_test.
      env: as for cc_test.
      env_inherit: as for cc_test.
      search_shards: splits every search over this many processes, each of which runs all the test's cases.
      **kwargs: the rest of cc_test's attributes.
    """
    for_test = {key: kwargs.pop(key) for key in _TEST_ATTRIBUTES if key in kwargs}
    if search_shards:
        for_test["shard_count"] = search_shards
        env = dict(env, TPE_CHECK_SPLIT = "1")
    hidden = {"tags": ["manual"], "testonly": True, "visibility": ["//visibility:private"]}
    cc_library(name = name + ".checker", deps = [Label("//:tpe"), Label("//src/check/runtime")], **hidden)
    cc_binary(name = name + ".binary", deps = deps + [name + ".checker"], **dict(kwargs, **hidden))
    _instrumented_test(name = name, binary = name + ".binary", data = data, env = env, env_inherit = env_inherit, **for_test)
