"""Writes a copy of the library that holds many mutants, of which one is chosen at run time.

A function that some mutants change gets one more branch for each, which is its whole body with that slip.
"""

import argparse
import json
import re
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from tests.support.edit import matches_of, replace_once

TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?\*/|^#[^\n]*|"(?:\\.|[^"\\])*"|(?<!\w)'(?:\\.|[^'\\])'|[{};]""", re.DOTALL | re.MULTILINE
)
SCOPE = re.compile(r"\s*(\w+:\s+)*(template\s*<[^{]*?>\s*)?(namespace|class|struct|enum)\b")
LOCK = re.compile(r"const Lock \w+\(.*?\);")
ORDER = re.compile(r"memory_order_(acquire|release|acq_rel|seq_cst)")
PLANTED_H = '#include "tests/mutants/planted.h"\n'

# The first guards nothing: it lets a worker sleep where it would otherwise spin, which no check can tell apart. The
# race of the second is too deep for a search, so //tests/spec/tie:tie_notices_test deletes it.
LOCKS_THAT_STAY = re.compile(r"const Lock wait_for_interrupter|(?<=Pool::tidy_after_drain)[^;]*?const Lock ")


@dataclass
class Mutant:
    name: str
    killed_by: str
    file: str
    text: str  # of the whole file


def bodies_in(text: str) -> list[slice]:
    """The outermost braces that are no namespace or class."""
    bodies, head, depth, start, position = [], "", 0, 0, 0
    for token in TOKEN.finditer(text):
        head += text[position : token.start()]
        position = token.end()
        if token[0] == "{" and (depth > 0 or not SCOPE.match(head)):
            start = start if depth > 0 else token.start()
            depth += 1
        elif token[0] == "}" and depth > 0:
            depth -= 1
            if depth == 0:
                bodies.append(slice(start, token.end()))
        if token[0] in "{};":
            head = ""
    return bodies


def outside_of(bodies: list[slice], text: str) -> str:
    ends = [0, *(end for body in bodies for end in (body.start, body.stop)), len(text)]
    return "".join("".join(text[start:stop].split()) for start, stop in zip(ends[::2], ends[1::2], strict=True))


def with_mutants(text: str, mutants: list[tuple[int, Mutant]]) -> str:
    bodies = bodies_in(text)
    branches = defaultdict(list)
    for number, mutant in mutants:
        changed = bodies_in(mutant.text)
        if outside_of(changed, mutant.text) != outside_of(bodies, text) or mutant.text == text:
            sys.exit(f"{mutant.name} must change the body of a function, and nothing else")
        for body, other in zip(bodies, changed, strict=True):
            if text[body] != mutant.text[other]:
                branches[body.start, body.stop].append((number, mutant.text[other]))
    for (start, stop), copies in sorted(branches.items(), reverse=True):
        here, after = (f"\n#line {text.count(chr(10), 0, end) + 1}\n" for end in (start, stop))
        choice = "".join(f"if (::tpe::testing::is_planted({number})){here}{copy} else " for number, copy in copies)
        text = f"{text[:start]}{{ {choice}{here}{text[start:stop]} }}{after}{text[stop:]}"
    return text


def edited(sources: dict[str, str], name: str, killed_by: str, place: str, edits: dict[str, str]) -> Mutant:
    """The place is a file or a folder."""
    first = next(iter(edits))
    files = [file for file, text in sources.items() if f"/detail/{place}" in file and matches_of(first, text)]
    try:
        (file,) = files
        text = sources[file]
        for old, new in edits.items():
            text = replace_once(text, old, new)
    except ValueError as error:
        sys.exit(f"{name} no longer applies to one file of {place}: {error}")
    return Mutant(name, killed_by, file, text)


def deleted_locks(file: str, text: str) -> list[Mutant]:
    staying = [match.end() for match in LOCKS_THAT_STAY.finditer(text)]
    return [
        Mutant(
            f"{file}:{text.count(chr(10), 0, lock.start()) + 1}", "", file, text[: lock.start()] + text[lock.end() :]
        )
        for lock in LOCK.finditer(text)
        if not any(lock.start() < end <= lock.end() for end in staying)
    ]


def weakened_orders(file: str, text: str) -> list[Mutant]:
    return [
        Mutant(
            f"{file}:{text.count(chr(10), 0, order.start()) + 1} {order[1]}",
            "memory_order",
            file,
            text[: order.start(1)] + "relaxed" + text[order.end(1) :],
        )
        for order in ORDER.finditer(text)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mutants", type=Path, required=True, help="a JSON list")
    parser.add_argument("--delete-locks", action="store_true", help="add a mutant for each lock and each memory order")
    parser.add_argument("--unit", type=Path, required=True, help="gets the .cc files")
    parser.add_argument("--headers", type=Path, required=True, help="the folder that gets the others")
    parser.add_argument("sources", nargs="+")
    arguments = parser.parse_args()

    sources = {file: Path(file).read_text(encoding="utf-8") for file in arguments.sources}
    mutants = [edited(sources, **entry) for entry in json.loads(arguments.mutants.read_text(encoding="utf-8"))]
    if arguments.delete_locks:
        mutants += [mutant for file, text in sources.items() for mutant in deleted_locks(file, text)]
        mutants += [mutant for file, text in sources.items() for mutant in weakened_orders(file, text)]
    table = ", ".join(f'{{"{mutant.name}", "{mutant.killed_by}"}}' for mutant in mutants)
    unit = f"{PLANTED_H}TPE_MUTANTS({table})\n"
    for file, text in sources.items():
        own = [(number, mutant) for number, mutant in enumerate(mutants) if mutant.file == file]
        planted = f'#line 1 "{file}"\n{with_mutants(text, own)}'
        if file.endswith(".cc"):
            unit += planted
        else:
            (arguments.headers / file).write_text(PLANTED_H + planted, encoding="utf-8")
    arguments.unit.write_text(unit, encoding="utf-8")


if __name__ == "__main__":
    main()
