"""The rows of the benchmark."""

from dataclasses import dataclass

# Each is tpe with that preset, and the program that runs it.
POOLS = {
    "default": "tpe_contender",
    "work_stealing_pool": "stealing_contender",
    "server_pool": "server_contender",
}


@dataclass(frozen=True)
class Row:
    workload: str
    title: str
    pool: str = "default"
    sizes: tuple[int, int] | None = None  # of the two runs whose counts are subtracted; none if it has no operations
    more_is_better: bool = False
    is_steady: bool = False  # so that one round is enough

    def label(self) -> str:
        return self.title if self.pool == "default" else f"{self.title} ({self.pool})"


TASKS = (20_000, 120_000)

ROWS = [
    Row("one_producer", "1 producer, ns a task", sizes=TASKS),
    Row("four_producers", "4 producers, ns a task", sizes=TASKS),
    Row("round_trip", "submit then get, us", sizes=(200, 1200)),
    Row("five_microseconds", "5 us tasks, % of ideal", more_is_better=True),
    Row("round_trip_after_idle", "submit then get after 500 us idle, us", sizes=(100, 400)),
    Row("caller_runs", "queue of 1,024 with caller-runs, ns a task", sizes=TASKS),
    Row("idle", "idle for a second, ms of CPU", is_steady=True),
    Row("memory", "bytes for each queued task", sizes=TASKS, is_steady=True),
    Row("tree", "tasks that submit tasks, ns a task", "work_stealing_pool", (13, 16)),
    Row("fork_and_join", "fork and join, ns a fork", "work_stealing_pool", (18, 24)),
    Row("one_producer", "1 producer, ns a task", "work_stealing_pool", TASKS),
    Row("one_producer", "1 producer, ns a task", "server_pool", TASKS),
    Row("four_producers", "4 producers, ns a task", "server_pool", TASKS),
    Row("timers", "a million timers scheduled and cancelled, ns each", sizes=(10_000, 60_000)),
    Row("median_lateness", "lateness of a timer, median, us", sizes=(100, 400)),
    Row("tail_lateness", "lateness of a timer, 99th percentile, us", sizes=(100, 400)),
    Row("chain", "a chain of 100,000 continuations, ns each", sizes=(10_000, 60_000)),
    Row("timer_memory", "bytes for each timer", is_steady=True),
    Row("link_memory", "bytes for each continuation", is_steady=True),
    Row("large_loop", "a loop over 10,000,000 cells, us", sizes=(1, 2)),
    Row("small_loop", "a loop over 10,000 cells, us", sizes=(50, 250)),
]
