"""Runs tpe beside its peers, in turns, and prints medians, spreads and ratios as Markdown."""

import argparse
import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path("tests/bench")


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    more_is_better: bool = False


WORKLOADS = [
    Workload("one_producer", "1 producer, ns a task"),
    Workload("four_producers", "4 producers, ns a task"),
    Workload("round_trip", "submit then get, us"),
    Workload("five_microseconds", "5 us tasks, % of ideal", more_is_better=True),
    Workload("round_trip_after_idle", "submit then get after 500 us idle, us"),
    Workload("caller_runs", "queue of 1,024 with caller-runs, ns a task"),
    Workload("tree", "tasks that submit tasks, ns a task"),
    Workload("idle", "idle for a second, ms of CPU"),
    Workload("memory", "bytes for each queued task"),
    Workload("timers", "a million timers scheduled and cancelled, ns each"),
    Workload("median_lateness", "lateness of a timer, median, us"),
    Workload("tail_lateness", "lateness of a timer, 99th percentile, us"),
    Workload("chain", "a chain of 100,000 continuations, ns each"),
    Workload("large_loop", "a loop over 10,000,000 cells, us"),
    Workload("small_loop", "a loop over 10,000 cells, us"),
]
CONDITIONS = {
    "quiet": "Two workers",
    "busy": "Two workers, with every core kept busy by other processes",
    "pinned": "Two workers, pinned to one core",
    "crowded": "64 workers",
}


def build_peers(directory: Path, folly: Path | None) -> dict[str, list[str]]:
    """Peers are compiled here and not by Bazel, so that one which is not installed is merely absent."""

    def cpp(name: str, *flags: str) -> tuple[list[str], list[str]]:
        program = str(directory / name)
        source = str(HERE / f"{name}_contender.cc")
        return ["g++", "-std=c++20", "-O2", "-DNDEBUG", "-I.", source, "-o", program, "-pthread", *flags], [program]

    folly_flags = ["-DGLOG_USE_GLOG_EXPORT", "-lfolly", "-lglog", "-lgflags", "-lfmt"]
    release = "(system)"
    if folly:
        folly_flags += [f"-isystem{folly}/include", f"-L{folly}/lib", f"-Wl,-rpath,{folly}/lib"]
        release = next((path.name.split("-")[1] for path in folly.glob("conda-meta/folly-*")), release)
    recipes = {
        "JDK": (
            ["javac", "-d", str(directory), str(HERE / "JdkContender.java")],
            ["java", "-cp", str(directory), "JdkContender"],
        ),
        "folly": cpp("folly", f'-DFOLLY_RELEASE="{release}"', *folly_flags),
        "oneTBB": cpp("tbb", "-ltbb"),
        "Asio": cpp("asio"),
    }
    peers = {}
    for name, (build, run) in recipes.items():
        try:
            subprocess.run(build, capture_output=True, text=True, check=True)
            peers[name] = run
        except FileNotFoundError as error:
            print(f"ABSENT: {name}: {error}")
        except subprocess.CalledProcessError as error:
            print(f"ABSENT: {name}: {error.stderr.strip().splitlines()[0]}")
    return peers


def ask(contender: list[str], workload: str, workers: int) -> str:
    return subprocess.run([*contender, workload, str(workers)], stdout=subprocess.PIPE, text=True, check=True).stdout


@contextlib.contextmanager
def under(condition: str) -> Iterator[None]:
    cpus = os.sched_getaffinity(0)
    hogs = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in cpus if condition == "busy"]
    os.sched_setaffinity(0, {min(cpus)} if condition == "pinned" else cpus)
    try:
        yield
    finally:
        os.sched_setaffinity(0, cpus)
        for hog in hogs:
            hog.kill()
            hog.wait()


@contextlib.contextmanager
def reporting_stolen_time() -> Iterator[None]:
    """A busy host keeps a virtual machine's cores waiting, which skews every row."""

    def stolen_and_all_ticks() -> tuple[int, int]:
        ticks = list(map(int, Path("/proc/stat").read_text().split()[1:9]))
        return ticks[-1], sum(ticks)

    stolen_before, all_before = stolen_and_all_ticks()
    yield
    stolen_after, all_after = stolen_and_all_ticks()
    print(f"\nThe host stole {(stolen_after - stolen_before) / max(1, all_after - all_before):.1%} of the cores' time.")


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 20 else f"{value:.1f}"


def cell(samples: list[float]) -> str:
    return f"{figure(statistics.median(samples))} ({figure(min(samples))}-{figure(max(samples))})" if samples else "n/a"


def advantages(workload: Workload, samples: dict[str, list[float]]) -> list[str]:
    """How many times better than the best peer, and than the median one. Below 1, the peer wins."""
    ours = statistics.median(samples["tpe"])
    peers = [statistics.median(values) for name, values in samples.items() if name != "tpe" and values]
    if not peers or workload.name == "idle":
        return ["n/a", "n/a"]
    ratios = [ours / peer if workload.more_is_better else peer / ours for peer in peers]
    return [f"{min(ratios):.2f}x", f"{statistics.median(ratios):.2f}x"]


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def compare(contenders: dict[str, list[str]], condition: str, workloads: list[Workload], rounds: int) -> None:
    print(f"\n{CONDITIONS[condition]}. Median (least-most) of {rounds} rounds.\n")
    print_row(["Work", *contenders, "vs best peer", "vs median peer"])
    print_row(["---"] * (len(contenders) + 3))
    with under(condition), reporting_stolen_time():
        for workload in workloads:
            samples: dict[str, list[float]] = {name: [] for name in contenders}
            for _ in range(rounds):
                for name, contender in contenders.items():
                    samples[name] += map(
                        float, ask(contender, workload.name, 64 if condition == "crowded" else 2).split()
                    )
            print_row([workload.title, *map(cell, samples.values()), *advantages(workload, samples)])


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, choices=range(1, 100), metavar="N")
    parser.add_argument("--folly", type=Path, help="the absolute path of the prefix where folly is installed")
    parser.add_argument("--server", action="store_true", help="measure server_pool in place of the default options")
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=list(CONDITIONS))
    parser.add_argument(
        "--workloads",
        nargs="+",
        choices=[w.name for w in WORKLOADS],
        help="default: all when quiet, else the first four",
    )
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as directory:
        ours = "server_contender" if options.server else "tpe_contender"
        contenders = {"tpe": [str(HERE / ours)]} | build_peers(Path(directory), options.folly)
        print(", ".join(f"{name} {ask(contender, 'version', 2)}" for name, contender in contenders.items()))
        for condition in options.conditions:
            usual = WORKLOADS if condition == "quiet" else WORKLOADS[:4]
            chosen = [w for w in WORKLOADS if w.name in options.workloads] if options.workloads else usual
            compare(contenders, condition, chosen, options.rounds)


if __name__ == "__main__":
    main()
