"""counts.py CONTENDER WORKLOAD SIZE SIZE: prints the instructions and allocations of one operation. Needs valgrind.

Callgrind counts two runs, which are subtracted to leave out the program's start and end. It runs one thread at a time,
so these are the costs without contention. They include the workload's own.
"""

import re
import subprocess
import sys
import tempfile
from typing import NamedTuple

ALLOCATION = re.compile(r"^cfn=(?:malloc|calloc|realloc|aligned_alloc|memalign|posix_memalign)\ncalls=(\d+)", re.M)


class Counts(NamedTuple):
    instructions: float
    allocations: float


def count_run(contender: str, workload: str, size: int) -> tuple[int, Counts]:
    with tempfile.NamedTemporaryFile("r") as output:
        callgrind = ["valgrind", "-q", "--tool=callgrind", "--compress-strings=no", f"--callgrind-out-file={output.name}"]
        operations = subprocess.check_output([*callgrind, contender, workload, "2", str(size)], text=True)
        profile = output.read()
    instructions = int(re.findall(r"^summary: (\d+)", profile, re.M)[0])
    return int(operations), Counts(instructions, sum(map(int, ALLOCATION.findall(profile))))


def count_operation(contender: str, workload: str, sizes: tuple[int, int]) -> Counts:
    (few, small), (many, large) = (count_run(contender, workload, size) for size in sizes)
    return Counts(*(max(0, more - less) / (many - few) for less, more in zip(small, large, strict=True)))


if __name__ == "__main__":
    counts = count_operation(sys.argv[1], sys.argv[2], (int(sys.argv[3]), int(sys.argv[4])))
    print(f"{counts.instructions:,.0f} instructions and {counts.allocations:.2f} allocations")
