"""How many runs of a whole program there are in a second of CPU time, with its start. Each is checked in full."""

import resource
import sys

from tests.check.whole.running import PASSED, run

RUNS = 20_000


def seconds_used() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


for command in ("process counter", "process self_pipe", "suite --gtest_filter=Singleton.ByStatic"):
    before = seconds_used()
    result = run(command, f"random_runs={RUNS}")
    if result.returncode != PASSED:
        sys.exit(result.stderr)
    print(f"{command}: {RUNS / (seconds_used() - before):,.0f} runs a second")
