"""instructions.py PROGRAM: prints how many instructions a tiny task takes, by callgrind. Needs valgrind.

PROGRAM is thousands_of_tasks.cc, built in any way. Two runs are subtracted, which leaves out its start and its end.
"""

import re
import subprocess
import sys


def instructions(program: str, thousands: int) -> int:
    command = ["valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null", program, str(thousands)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return int(re.findall(r"Collected : (\d+)", log)[0])


def main(program: str) -> None:
    print(f"{(instructions(program, 600) - instructions(program, 100)) / 500_000:.0f} instructions a task")


if __name__ == "__main__":
    main(*sys.argv[1:])
