"""tpe_check_test: a cc_test whose code, and that of all its dependencies, tpe::check can schedule."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")

# src/cmake/check.cmake reads these four lists, so each must hold nothing but plain strings.
_FLAGS = [
    "-fsanitize=thread",
    "-DTPE_CHECK",
    "-DTPE_PLATFORM_NAME=checked",
    "-g",
    # Fortified copies go unseen. The second form has the last word, wherever the definition stands.
    "-U_FORTIFY_SOURCE",
    "-Wp,-U_FORTIFY_SOURCE",
    # g++ would put the instrumentation off until the link, which must not ask for it.
    "-fno-lto",
    # It tells which locals end when a function returns.
    "-fno-omit-frame-pointer",
]

_GCC_FLAGS = [
    "-DTPE_CHECK_FLAGS_FOR_GCC",
    # It warns that ThreadSanitizer ignores fences, which tpe::check does not.
    "-Wno-tsan",
    # It expands these calls into code that reports nothing.
    "-fno-builtin-bcmp",
    "-fno-builtin-bcopy",
    "-fno-builtin-bzero",
    "-fno-builtin-memcmp",
    "-fno-builtin-memcpy",
    "-fno-builtin-memmove",
    "-fno-builtin-mempcpy",
    "-fno-builtin-memset",
    "-fno-builtin-snprintf",
    "-fno-builtin-sprintf",
    "-fno-builtin-stpcpy",
    "-fno-builtin-strcat",
    "-fno-builtin-strcpy",
    "-fno-builtin-strncat",
    "-fno-builtin-strncpy",
    # It expands short comparisons in the same way.
    "--param=builtin-string-cmp-inline-length=0",
    "-fno-optimize-strlen",
]

_GCC_CXX_FLAGS = [
    # The standard library names the built-in forms. One that must check a bound which is not known stays a call.
    "-D__builtin_memcpy(...)=__builtin___memcpy_chk(__VA_ARGS__,__decltype(sizeof(0))(__builtin_frame_address(0)))",
    "-D__builtin_memmove(...)=__builtin___memmove_chk(__VA_ARGS__,__decltype(sizeof(0))(__builtin_frame_address(0)))",
    "-D__builtin_memset(...)=__builtin___memset_chk(__VA_ARGS__,__decltype(sizeof(0))(__builtin_frame_address(0)))",
    # So does one through a pointer that is not known.
    "-D__builtin_memcmp(...)=(__builtin_is_constant_evaluated()?__builtin_memcmp(__VA_ARGS__):(__builtin_return_address(0)==__builtin_frame_address(0)?__builtin_bcmp:__builtin_memcmp)(__VA_ARGS__))",
    # It reports no struct that a call takes or returns, but does report a copy of one.
    "-fno-elide-constructors",
]

_CLANG_FLAGS = [
    "-DTPE_CHECK_FLAGS_FOR_CLANG",
    # It reports no access of more than 16 bytes, and would make them out of loops. A later -O undoes the first two.
    "-fno-slp-vectorize",
    "-fno-vectorize",
    "-mprefer-vector-width=128",
    "-mllvm=-force-vector-width=1",
    # It takes a member or an element of a local for private, even if the whole is shared. This makes it give up asking.
    "-mllvm=-capture-tracking-max-uses-to-explore=0",
    # It leaves out a read that a write follows, even if an acquire lies between them.
    "-mllvm=-tsan-instrument-read-before-write",
]

_COPT = "//command_line_option:copt"
_CXXOPT = "//command_line_option:cxxopt"
_STRIP = "//command_line_option:strip"
_ALLOWLIST = {"_allowlist_function_transition": attr.label(default = "@bazel_tools//tools/allowlists/function_transition_allowlist")}

# What Bazel reads from the test itself, and not from its binary.
_TEST_ATTRIBUTES = ["args", "flaky", "local", "shard_count", "size", "tags", "timeout", "visibility"]

def _add_flags(settings, attr):
    return {
        _COPT: settings[_COPT] + _FLAGS + {"clang": _CLANG_FLAGS, "gcc": _GCC_FLAGS}.get(attr.compiler, []),
        _CXXOPT: settings[_CXXOPT] + (_GCC_CXX_FLAGS if attr.compiler == "gcc" else []),
        _STRIP: "never",
    }

def _remove_flags(settings, _attr):
    return {
        _COPT: [flag for flag in settings[_COPT] if flag not in _FLAGS + _GCC_FLAGS + _CLANG_FLAGS],
        _CXXOPT: [flag for flag in settings[_CXXOPT] if flag not in _GCC_CXX_FLAGS],
        _STRIP: "sometimes",
    }

_instrument = transition(implementation = _add_flags, inputs = [_COPT, _CXXOPT], outputs = [_COPT, _CXXOPT, _STRIP])
_do_not_instrument = transition(implementation = _remove_flags, inputs = [_COPT, _CXXOPT], outputs = [_COPT, _CXXOPT, _STRIP])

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

_RUN_ATTRIBUTES = dict(
    _ALLOWLIST,
    binary = attr.label(cfg = _instrument),
    compiler = attr.string(),
    data = attr.label_list(allow_files = True),
    env = attr.string_dict(),
    env_inherit = attr.string_list(),
)

_instrumented_test = rule(implementation = _run_binary, test = True, attrs = _RUN_ATTRIBUTES)
_instrumented_binary = rule(implementation = _run_binary, executable = True, attrs = _RUN_ATTRIBUTES)

def _compiler():
    return select({
        Label("//src/check:clang"): "clang",
        Label("//src/check:gcc"): "gcc",
        "//conditions:default": "",
    })

def instrumented_binary(name, binary, **kwargs):
    """That cc_binary, built as a tpe_check_test's is. It must depend on the checker's runtime itself."""
    _instrumented_binary(name = name, binary = binary, compiler = _compiler(), **kwargs)

def tpe_check_test(name, deps = [], data = [], env = {}, env_inherit = [], search_shards = None, whole_program = False, **kwargs):
    """A cc_test that can include tpe/check.h.

    Args:
      name: as for cc_test.
      deps: as for cc_test. They are built again with the instrumentation, and so is tpe, which need not be listed.
      data: as for cc_test.
      env: as for cc_test.
      env_inherit: as for cc_test.
      search_shards: splits every search over this many processes, each of which runs all the test's cases.
      whole_program: searches the whole of main, or each of GoogleTest's tests, with no call of explore.
      **kwargs: the rest of cc_test's attributes.
    """
    for_test = {key: kwargs.pop(key) for key in _TEST_ATTRIBUTES if key in kwargs}
    if search_shards:
        for_test["shard_count"] = search_shards
        env = dict(env, TPE_CHECK_SPLIT = "1")
    hidden = {"tags": ["manual"], "testonly": True, "visibility": ["//visibility:private"]}
    cc_library(name = name + ".checker", deps = [Label("//:tpe"), Label("//src/check:main" if whole_program else "//src/check:runtime")], **hidden)
    cc_binary(name = name + ".binary", deps = deps + [name + ".checker"], **dict(kwargs, **hidden))
    _instrumented_test(
        name = name,
        binary = name + ".binary",
        compiler = _compiler(),
        data = data,
        env = env,
        env_inherit = env_inherit,
        **for_test
    )
