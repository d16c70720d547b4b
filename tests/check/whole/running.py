"""Runs one of this folder's programs."""

import os
import subprocess
from pathlib import Path

PASSED, FAILED, BAD_OPTIONS, NO_VERDICT = range(4)


def path_of(program: str) -> str:
    return str(Path("tests/check/whole", program).absolute())


def run(command: str, options: str = "", given: str = "", **environment: str) -> subprocess.CompletedProcess[str]:
    """The time limit is for a loaded machine, unless the options have their own."""
    program, *arguments = command.split()
    return subprocess.run(
        [path_of(program), *arguments],
        env=os.environ | environment | {"TPE_CHECK_OPTIONS": "time_limit=600:" + options},
        input=given,
        capture_output=True,
        text=True,
        check=False,
    )
