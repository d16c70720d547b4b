"""Runs tpe beside its peers, in turns, and prints medians, spreads, ratios and counts as Markdown."""

import argparse
import contextlib
import dataclasses
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.bench import chart
from tests.bench.counts import Counts, count_operation
from tests.bench.peers import HERE, Command, build_peers
from tests.bench.rows import POOLS, ROWS, Row

# By workload, and then by peer or by tpe's pool.
Samples = dict[str, dict[str, list[float]]]

CONDITIONS = {
    "quiet": "Two workers",
    "busy": "Two workers, with every core kept busy by other processes",
    "pinned": "Two workers, pinned to one core",
    "crowded": "64 workers",
}


def ask(contender: Command, workload: str, workers: int) -> str:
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


def stolen_and_all_ticks() -> tuple[int, int]:
    """A busy host keeps a virtual machine's cores waiting, which skews every row."""
    ticks = list(map(int, Path("/proc/stat").read_text().split()[1:9]))
    return ticks[-1], sum(ticks)


# ---- Measuring ----


def take_round(rows: list[Row], peers: dict[str, Command], workers: int, samples: Samples) -> None:
    for workload in dict.fromkeys(row.workload for row in rows):
        ours = {row.pool: [str(HERE / POOLS[row.pool])] for row in rows if row.workload == workload}
        for name, contender in (ours | peers).items():
            samples[workload][name] += map(float, ask(contender, workload, workers).split())


def measure(rows: list[Row], peers: dict[str, Command], condition: str, rounds: int, end: float) -> tuple[Samples, str]:
    """Returns a caption too. It begins no round that would last beyond `end`, except the first."""
    samples: Samples = defaultdict(lambda: defaultdict(list))
    stolen_before, all_before = stolen_and_all_ticks()
    taken, last_took = 0, 0.0
    with under(condition):
        while taken == 0 or (taken < rounds and time.monotonic() + last_took < end):
            start = time.monotonic()
            wanted = [row for row in rows if taken == 0 or not row.is_steady]
            take_round(wanted, peers, 64 if condition == "crowded" else 2, samples)
            taken, last_took = taken + 1, time.monotonic() - start
            print(f"Round {taken} took {last_took:.0f} s.", file=sys.stderr)
    stolen_after, all_after = stolen_and_all_ticks()
    stolen = (stolen_after - stolen_before) / max(1, all_after - all_before)
    caption = f"{CONDITIONS[condition]}. Median (least-most) of {taken} rounds."
    return samples, f"{caption} The host stole {stolen:.1%} of the cores' time."


def count(rows: list[Row]) -> dict[Row, Counts]:
    def count_row(row: Row) -> Counts | None:
        return count_operation(str(HERE / POOLS[row.pool]), row.workload, row.sizes) if row.sizes else None

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return {row: counts for row, counts in zip(rows, pool.map(count_row, rows), strict=True) if counts}


# ---- Reporting ----


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 20 else f"{value:.1f}"


def cell(samples: list[float]) -> str:
    if len(samples) < 2:
        return figure(samples[0]) if samples else ""
    return f"{figure(statistics.median(samples))} ({figure(min(samples))}-{figure(max(samples))})"


def advantages(row: Row, samples: Samples) -> dict[str, float]:
    """How many times better than each peer. Below 1, the peer wins."""
    medians = {name: statistics.median(values) for name, values in samples[row.workload].items() if values}
    ours = medians[row.pool]
    peers = {name: median for name, median in medians.items() if name not in POOLS and row.workload != "idle"}
    return {name: ours / peer if row.more_is_better else peer / ours for name, peer in peers.items()}


def markdown(header: list[str], lines: list[list[str]]) -> str:
    return "\n".join(f"|{'|'.join(cells)}|" for cells in [header, ["---"] * len(header), *lines])


def table(rows: list[Row], peers: list[str], samples: Samples, counts: dict[Row, Counts]) -> str:
    def line(row: Row) -> list[str]:
        ratios = advantages(row, samples).values()
        cells = [cell(samples[row.workload][name]) for name in [row.pool, *peers]]
        return [row.label(), f"{min(ratios):.2f}x" if ratios else "", *cells, str(counts.get(row, ""))]

    return markdown(["Work", "vs best peer", "tpe", *peers, "Counts"], [line(row) for row in rows])


def headline(samples: Samples) -> str:
    """For the README."""

    def against_best(workload: str, pool: str) -> str:
        row = next(row for row in ROWS if (row.workload, row.pool) == (workload, pool))
        ratio = min(advantages(row, samples).values())
        return f"{figure(statistics.median(samples[workload][pool]))} ns ({ratio:.1f}x)"

    return (
        f"A tiny task takes {against_best('one_producer', 'default')} on the default pool\n"
        f"  and {against_best('one_producer', 'server_pool')} on `server_pool`. One that a task submits takes"
        f" {against_best('tree', 'work_stealing_pool')} on `work_stealing_pool`."
    )


def bars(rows: list[Row], samples: Samples) -> Iterator[chart.Bar]:
    for row in rows:
        if ratios := advantages(row, samples):
            best = min(ratios, key=ratios.__getitem__)
            yield chart.Bar(row.label(), ratios[best], best)


def replace_between_marks(page: Path, text: str) -> None:
    begin, end = "<!-- benchmark -->", "<!-- end of benchmark -->"
    before, _, after = re.split(f"{begin}|{end}", page.read_text())
    page.write_text(f"{before}{begin}{text}{end}{after}")


def publish(results: str, readme: str, svg: str) -> None:
    root = Path(os.environ["BUILD_WORKSPACE_DIRECTORY"])
    replace_between_marks(root / "docs/results.md", f"\n{results}\n\n")
    replace_between_marks(root / "README.md", readme)
    (root / "docs/ratios.svg").write_text(svg)
    print("\nWrote README.md, docs/results.md and docs/ratios.svg.")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, choices=range(1, 100), metavar="N")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="take fewer rounds, to end in this time")
    for peer in ("folly", "tbb", "taskflow"):
        parser.add_argument(f"--{peer}", type=Path, help=f"the absolute path of the prefix where {peer} is installed")
    parser.add_argument("--server", action="store_true", help="measure server_pool in place of the default options")
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=list(CONDITIONS))
    parser.add_argument(
        "--workloads",
        nargs="+",
        choices=list(dict.fromkeys(row.workload for row in ROWS)),
        help="default: all when quiet, else the first four",
    )
    parser.add_argument("--count", action="store_true", help="also count what an operation costs, with valgrind")
    parser.add_argument(
        "--publish", action="store_true", help="count and time every row when quiet, and update the manual"
    )
    options = parser.parse_args()
    if options.publish and (options.workloads or options.server):
        parser.error("--publish needs every row")
    return options


def chosen_rows(options: argparse.Namespace, condition: str) -> list[Row]:
    usual = ROWS if condition == "quiet" else ROWS[:4]
    rows = [row for row in ROWS if row.workload in options.workloads] if options.workloads else usual
    if options.server:
        return [dataclasses.replace(row, pool="server_pool") for row in rows if row.pool == "default"]
    return rows


def main() -> None:
    options = parse_options()
    end = time.monotonic() + options.seconds
    with tempfile.TemporaryDirectory() as directory:
        peers = build_peers(Path(directory), options.folly, options.tbb, options.taskflow)
        everyone = {"tpe": [str(HERE / POOLS["default"])]} | peers
        versions = ", ".join(f"{name} {ask(contender, 'version', 2)}" for name, contender in everyone.items()) + "."
        print(versions, flush=True)
        counts = count(chosen_rows(options, "quiet")) if options.count or options.publish else {}
        for condition in ["quiet"] if options.publish else options.conditions:
            rows = chosen_rows(options, condition)
            samples, caption = measure(rows, peers, condition, options.rounds, end)
            times = f"{caption}\n\n{table(rows, list(peers), samples, counts)}"
            print(f"\n{times}", flush=True)
        if options.publish:
            publish(f"{versions}\n{times}", headline(samples), chart.draw(list(bars(rows, samples))))


if __name__ == "__main__":
    main()
