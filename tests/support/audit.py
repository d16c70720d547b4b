"""Calls the audit from a test."""

import subprocess

AUDIT = "src/audit/audit"
PASSED, VIOLATED, BAD_INPUT, UNFINISHED = range(4)


def audit(*arguments: str, stdin: bytes = b"", binary: str = AUDIT, mutant: str = "") -> tuple[int, str]:
    """The exit status, and standard output followed by standard error."""
    command = ["env", f"TPE_MUTANT={mutant}", "tests/mutants/audit"] if mutant else [binary]
    run = subprocess.run([*command, *arguments], input=stdin, capture_output=True, check=False)
    return run.returncode, (run.stdout + run.stderr).decode()
