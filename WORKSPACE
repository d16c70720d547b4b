workspace(name = "tpe")

# Debian's bazel-rules-cc, bazel-rules-java and bazel-skylib, so that a build downloads nothing. Only this checkout
# reads this file: a project that depends on tpe brings its own rules_cc.
local_repository(
    name = "rules_cc",
    path = "/usr/share/bazel/rules/cc",
)

local_repository(
    name = "rules_java",
    path = "/usr/share/bazel/rules/java",
)

local_repository(
    name = "bazel_skylib",
    path = "/usr/share/bazel/tools/skylib",
)
