"""Builds the audit against a changed copy of one source file."""

load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//tests/support:edit.bzl", "edited_copy")

def mutant_audit(name, file, edits):
    """An audit whose own copy of `file` is linked first, so that the library's is never pulled in."""
    edited_copy(
        name = name + "_source",
        src = "//src:tpe/detail/" + file,
        out = name + ".cc",
        edits = edits,
        tags = ["manual"],
    )
    cc_binary(
        name = name,
        srcs = [name + ".cc"],
        copts = ["-w"],  # a slip may well leave a variable unused
        env = {"TPE_AUDIT_TARGET": "//tests/mutants:" + name},
        tags = ["manual"],
        deps = [
            "//src/audit:main",
            "//src/check:simulated_tpe",
        ],
    )
