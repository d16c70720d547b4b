"""run_mutants.py AUDIT MUTANT...: prints which property kills each mutant of the audit. Fails if any survives."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

VIOLATED = 1

GENERATED = ["--no-search", "--interleavings=60000", "--sequences=0", "--compositions=0"]

# These need two preemptions, and a search of every scenario to that depth takes minutes.
LOOK_FIRST_AT = {
    "orphans_wake_nobody": "failed_prestart_vs_await_idle",
    "scout_forgets_earlier_offers": "scout_vs_two_producers",
    "withdrawal_hides_a_task": "threads_first_vs_withdrawal",
}


def run(audit: str, arguments: list[str], mutant: str | None) -> subprocess.CompletedProcess[str]:
    environment = {"TPE_MUTANT": mutant} if mutant else {}
    return subprocess.run([audit, *arguments, "--json"], capture_output=True, text=True, check=False, env=environment)


def attempts(mutant: str) -> list[tuple[str, list[str]]]:
    """Cheapest first. None is given a schedule."""
    deep = "search, at most 2 preemptions"
    first = [(deep, ["explore", "--preemptions=2", LOOK_FIRST_AT[mutant]])] if mutant in LOOK_FIRST_AT else []
    return [
        *first,
        ("search, at most 1 preemption", ["explore", "--preemptions=1"]),
        ("generated programs", GENERATED),
        (deep, ["explore", "--preemptions=2"]),
    ]


def hunt(audit: str, mutant: str) -> tuple[tuple[str, ...], str]:
    """The arguments that kill it, if any do. Only a named violation kills: a crash says nothing about the checks."""
    for method, arguments in attempts(mutant):
        attempt = run(audit, arguments, mutant)
        if attempt.returncode == VIOLATED:
            found = json.loads(attempt.stdout)["counterexample"]
            scenario = [found["scenario"]["name"]] if arguments[0] == "explore" else []
            killer = (*arguments[:2], *scenario) if scenario else tuple(arguments)
            return killer, f"{found['property']:30}{': '.join([method, *scenario])}"
        if attempt.returncode != 0:
            return (), f"BROKE THE AUDIT, status {attempt.returncode}: {attempt.stderr.strip()}"
    return (), "SURVIVED"


def main(audit: str, *mutants: str) -> int:
    print(f"{'mutant':40}{'killed by':30}found by", flush=True)
    killers = []
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for mutant, (killer, account) in zip(mutants, pool.map(partial(hunt, audit), mutants), strict=True):
            killers += [killer] if killer else []
            print(f"{mutant:40}{account}", flush=True)
        # A violation that the library has anyway would kill every mutant.
        for control in pool.map(lambda killer: run(audit, list(killer), None), set(killers)):
            if control.returncode != 0:
                print(f"These kills mean nothing, since the unchanged library does not pass: {control.args}")
                return 1
    print(
        f"{len(killers)} of {len(mutants)} mutants killed. To see one die: ./bazelw run //tests/mutants:NAME -- explore"
    )
    return 0 if len(killers) == len(mutants) > 0 else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
