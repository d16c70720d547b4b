"""unit: many source files, compiled as one."""

load("@rules_cc//cc:defs.bzl", "cc_library")

def unit(name, srcs, **kwargs):
    """Writes NAME.cc, which has the text of all those files. .ci/lint reads each rule whose name ends in _unit.

    Most of a file's time goes on the standard headers, and a unit parses them once. The price is that a name in an
    unnamed namespace must not occur in two of its files.

    Args:
      name: of the rule, and of the file without its ending.
      srcs: the .cc files.
      **kwargs: for the genrule.
    """
    native.genrule(
        name = name,
        srcs = srcs,
        outs = [name + ".cc"],
        cmd = """for file in $(SRCS); do echo "#line 1 \\"$$file\\""; cat "$$file"; done >$@""",
        **kwargs
    )

def unit_library(name, srcs, **kwargs):
    """A cc_library whose .cc files are compiled as the unit NAME_unit."""
    unit(name = name + "_unit", srcs = srcs)
    cc_library(name = name, srcs = [name + "_unit"], **kwargs)
