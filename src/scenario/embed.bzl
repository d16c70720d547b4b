"""Compiles a text file into a binary, so that the binary runs from anywhere."""

def embed_text(name, src):
    """Makes `name`.inc, which holds the text of `src` as a C++ string literal."""
    native.genrule(
        name = name,
        srcs = [src],
        outs = [name + ".inc"],
        cmd = """(printf 'R"text('; cat $<; echo ')text"') > $@""",
    )
