"""edit.py SOURCE COPY OLD NEW [OLD NEW ...]: writes a copy in which each OLD has become its NEW."""

import re
import sys
from pathlib import Path


def matches_of(old: str, text: str) -> list[re.Match[str]]:
    """Ignores how OLD is spaced, so that reformatting a file does not unhook its mutants."""
    return list(re.finditer(r"\s*".join(map(re.escape, old.split())), text))


def replace_once(text: str, old: str, new: str) -> str:
    matches = matches_of(old, text)
    if len(matches) != 1:
        raise ValueError(f"the text to change occurs {len(matches)} times, not once: {old}")
    return text[: matches[0].start()] + new + text[matches[0].end() :]


def main(source: str, copy: str, *edits: str) -> None:
    text = Path(source).read_text(encoding="utf-8")
    try:
        for old, new in zip(edits[::2], edits[1::2], strict=True):
            text = replace_once(text, old, new)
    except ValueError as error:
        sys.exit(f"{Path(copy).name} no longer applies to {source}: {error}")
    Path(copy).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
