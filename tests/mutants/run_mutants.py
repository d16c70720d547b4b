"""run_mutants.py AUDIT MUTANT...: prints which property kills each mutant of the audit. Fails if any survives."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

VIOLATED = 1
SURVIVED = "SURVIVED"

# Cheapest first. None is given a schedule.
ATTEMPTS = [
    ("search, at most 1 preemption", ["explore", "--preemptions=1"]),
    ("generated programs", ["--no-search"]),
    ("search, at most 2 preemptions", ["explore", "--preemptions=2"]),
]


def hunt(audit: Path) -> tuple[bool, str]:
    """Only a named violation kills: a crash says nothing about the checks."""
    for method, arguments in ATTEMPTS:
        run = subprocess.run([audit, *arguments, "--json"], capture_output=True, text=True, check=False)
        if run.returncode == VIOLATED:
            found = json.loads(run.stdout)["counterexample"]
            scenario = found["scenario"].get("name")
            return True, f"{found['property']:30}{method}" + (f": {scenario}" if scenario else "")
        if run.returncode != 0:
            return False, f"BROKE THE AUDIT, status {run.returncode}: {run.stderr.strip()}"
    return False, SURVIVED


def main(unchanged: Path, *audits: Path) -> int:
    print(f"{'mutant':40}{'killed by':30}found by", flush=True)
    killed = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        control = pool.submit(hunt, unchanged)  # a violation that the library has anyway would kill every mutant
        for audit, (is_dead, account) in zip(audits, pool.map(hunt, audits), strict=True):
            killed += is_dead
            print(f"{audit.name:40}{account}", flush=True)
    _, account = control.result()
    if account != SURVIVED:
        print(f"These kills mean nothing, since the unchanged library does not pass: {account}")
        return 1
    print(f"{killed} of {len(audits)} mutants killed. To see one die: ./bazelw run //tests/mutants:NAME -- explore")
    return 0 if killed == len(audits) > 0 else 1


if __name__ == "__main__":
    sys.exit(main(*(Path(argument).absolute() for argument in sys.argv[1:])))
