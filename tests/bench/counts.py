"""counts.py CONTENDER WORKLOAD SIZE SIZE: prints what one operation costs. Needs valgrind.

Callgrind counts two runs, which are subtracted to leave out the program's start and end. It runs one thread at a time,
so these are the costs without contention. They include the workload's own.
"""

import re
import subprocess
import sys
import tempfile
from typing import NamedTuple

CALLGRIND = ["valgrind", "-q", "--tool=callgrind", "--collect-bus=yes", "--compress-strings=no"]
ALLOCATION = re.compile(r"^cfn=(?:malloc|calloc|realloc|aligned_alloc|memalign|posix_memalign)\ncalls=(\d+)", re.M)


class Counts(NamedTuple):
    instructions: float
    allocations: float
    atomic_writes: float  # the instructions that lock a cache line

    def __str__(self) -> str:
        return f"{self.instructions:,.0f}/{self.allocations:.2f}/{self.atomic_writes:,.0f}"


def count_run(contender: str, workload: str, size: int) -> tuple[int, Counts]:
    with tempfile.NamedTemporaryFile("r") as output:
        command = [*CALLGRIND, f"--callgrind-out-file={output.name}", contender, workload, "2", str(size)]
        operations = subprocess.check_output(command, text=True)
        profile = output.read()
    instructions, atomic_writes = map(int, re.findall(r"^summary: (\d+) (\d+)", profile, re.M)[0])
    return int(operations), Counts(instructions, sum(map(int, ALLOCATION.findall(profile))), atomic_writes)


def count_operation(contender: str, workload: str, sizes: tuple[int, int]) -> Counts:
    (few, small), (many, large) = (count_run(contender, workload, size) for size in sizes)
    return Counts(*(max(0, more - less) / (many - few) for less, more in zip(small, large, strict=True)))


if __name__ == "__main__":
    counts = count_operation(sys.argv[1], sys.argv[2], (int(sys.argv[3]), int(sys.argv[4])))
    print(f"Instructions/allocations/atomic writes: {counts}")
