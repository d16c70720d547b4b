"""Runs the tie on each mutant of the algorithm, and says on which it fails.

A mutant may rightly stay within the proof, if what it breaks is some other property.
"""

import argparse
import subprocess
import sys
from pathlib import Path

PASSED, LEFT_THE_PROOF, UNFINISHED = 0, 1, 3


def hunt(tie: Path, mutant: str, most_preemptions: int) -> tuple[bool, str]:
    """Cheapest search first. What the audit's own checks find on the way does not count."""
    for preemptions in range(most_preemptions + 1):
        command = [str(tie), f"--preemptions={preemptions}"]
        run = subprocess.run(command, capture_output=True, text=True, check=False, env={"TPE_MUTANT": mutant})
        if run.returncode == LEFT_THE_PROOF:
            return True, f"at {preemptions}: {run.stdout.splitlines()[-1].removeprefix('FAILED: ')}"
        if run.returncode not in (PASSED, UNFINISHED):
            return False, f"broke the tie, with status {run.returncode}: {run.stderr.strip()}"
    return False, f"stays within the proof, to {most_preemptions} preemptions"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tie", type=Path)
    parser.add_argument("mutants", nargs="+")
    parser.add_argument("--preemptions", type=int, default=1)
    parser.add_argument("--expect-all", action="store_true", help="fail unless every mutant leaves the proof")
    arguments = parser.parse_args()
    caught = 0
    for mutant in arguments.mutants:
        has_left, account = hunt(arguments.tie.absolute(), mutant, arguments.preemptions)
        caught += has_left
        print(f"{mutant:42}{account}", flush=True)
    print(f"The tie fails on {caught} of {len(arguments.mutants)} mutants.")
    return 1 if arguments.expect_all and caught < len(arguments.mutants) else 0


if __name__ == "__main__":
    sys.exit(main())
