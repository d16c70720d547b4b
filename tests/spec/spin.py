"""Runs Spin on the Promela spec, and reads its report."""

import dataclasses
import re
import subprocess
import tempfile
from pathlib import Path

SPEC = Path("spec/executor.pml")
STATES = ["running", "shutdown", "stop", "tidying", "terminated"]
FATES = ["queued", "ran", "rejected", "drained"]


def spec_text() -> str:
    """With the file that it includes, so that a twin can change either."""
    servers = SPEC.with_name("servers.pml").read_text(encoding="utf-8")
    return SPEC.read_text(encoding="utf-8").replace('#include "servers.pml"', servers)


@dataclasses.dataclass(frozen=True)
class Config:
    """The spec's macros."""

    core: int = 1
    maximum: int = 1
    capacity: int | None = None  # unbounded
    core_timeout: int = 0
    tasks: int = 2
    shutdowns: int = 0
    stops: int = 0
    throws: int = 0
    spawn_failures: int = 0
    jdk: int | None = None
    threads_first: int = 0
    drain: int = 0
    blocks: int = 0

    def macros(self) -> list[str]:
        return [f"-D{name.upper()}={value}" for name, value in dataclasses.asdict(self).items() if value is not None]

    def __str__(self) -> str:
        shown = {
            k: v for k, v in dataclasses.asdict(self).items() if v != getattr(Config, k) or k in ("core", "maximum")
        }
        return " ".join(f"{name}={value}" for name, value in shown.items())


@dataclasses.dataclass(frozen=True)
class Result:
    error: str | None  # a property's name, or "liveness"
    states: int
    outcomes: set[str]  # in the audit's words


def _run(command: list[str], directory: str) -> str:
    run = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{run.stdout}{run.stderr}")
    return run.stdout


def _outcome(numbers: str) -> str:
    state, count, *fates = map(int, numbers.split())
    return f"{STATES[state]}, count {count}; " + ", ".join(f"T{i} {FATES[f]}" for i, f in enumerate(fates, start=1))


def read_report(report: str) -> Result:
    """pan exits 0 whatever it finds, so this is where a cut-off or hashed search is refused."""
    states = re.search(r"([\d.e+]+) states, stored", report)
    outcomes = {_outcome(numbers) for numbers in set(re.findall(r"^outcome (.*)", report, re.MULTILINE))}
    if states is None:
        raise RuntimeError(f"pan gave no report:\n{report[-2000:]}")
    if found := re.search(r"^pan:1: (?:assertion violated \((\w+)&&|acceptance cycle)", report, re.MULTILINE):
        return Result(found[1] or "liveness", int(float(states[1])), outcomes)
    is_cut_off = re.search("too small|not completed|out of memory|MEMLIM", report)
    if is_cut_off or "Full statespace search" not in report or "errors: 0" not in report:
        raise RuntimeError(f"the search was not exhaustive:\n{report[-2000:]}")
    return Result(None, int(float(states[1])), outcomes)


def verify(
    config: Config, *, liveness: bool, text: str | None = None, depth: int = 100_000, is_large: bool = False
) -> Result:
    """Checks every assertion in every state. Optimizing pan takes seconds, which only a large search repays."""
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, SPEC.name).write_text(text or spec_text(), encoding="utf-8")
        _run(["spin", *config.macros(), "-DPRINT_OUTCOMES", "-a", SPEC.name], directory)
        mode = ["-DNFAIR=4"] if liveness else ["-DSAFETY", "-DNOCLAIM"]
        order = ["-DP_REVERSE"] if text and config.blocks else []  # which finds those twins' slips far sooner
        _run(
            ["gcc", "-w", "-Og" if is_large else "-O0", "-DMEMLIM=12000", *mode, *order, "-o", "pan", "pan.c"],
            directory,
        )
        return read_report(_run(["./pan", "-n", f"-m{depth}", *(["-a", "-f"] if liveness else ["-E"])], directory))


def simulate(config: Config, seeds: range, text: str | None = None) -> list[list[str]]:
    """The events of one random run for each seed."""
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, SPEC.name).write_text(text or spec_text(), encoding="utf-8")
        runs = [_run(["spin", *config.macros(), "-T", f"-n{seed}", SPEC.name], directory) for seed in seeds]
    return [[line for line in run.splitlines() if line.startswith('{"event"')] for run in runs]
