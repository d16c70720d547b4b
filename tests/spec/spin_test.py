"""Spin over a table of configurations, its two ties to the C++, and the broken twins. --deep takes the larger table."""

import itertools
import json
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

from tests.spec import spin
from tests.spec.spin import Config
from tests.support.edit import replace_once

AUDIT = "src/audit/audit"
IS_DEEP = "--deep" in sys.argv

# Checked for safety and for liveness.
LIVE = [
    Config(core=1, maximum=1, stops=1),
    Config(core=2, maximum=2, shutdowns=1, core_timeout=1),
    Config(core=1, maximum=2, capacity=0, shutdowns=1),
    Config(core=0, maximum=2, capacity=1),
    Config(core=0, maximum=1, stops=1),
    Config(core=1, maximum=1, spawn_failures=2, throws=1),
]

# Checked for safety; the deep run checks these for liveness too.
SAFE = [
    Config(core=1, maximum=1, shutdowns=1),
    Config(core=0, maximum=2, capacity=0, shutdowns=1),
    Config(core=1, maximum=2, capacity=1, tasks=3),
    Config(core=1, maximum=1, stops=1, throws=1),
    Config(core=1, maximum=1, stops=1, spawn_failures=2),
]

# Checked for safety in the deep run.
LARGE = [
    Config(core=0, maximum=1, shutdowns=1),
    Config(core=0, maximum=2, capacity=1, stops=1),
    Config(core=1, maximum=1, shutdowns=1, spawn_failures=1),
    Config(core=1, maximum=2, capacity=1, tasks=3, stops=1),
    Config(core=2, maximum=3, capacity=0, tasks=3, stops=1),
    Config(core=1, maximum=1, shutdowns=1, throws=1),
    Config(core=1, maximum=1, shutdowns=1, stops=1),
]

SHUTDOWN = Config(shutdowns=1)
STOP = Config(stops=1)

# What must fail, where, and the slip.
TWINS = [
    (
        "state_never_falls",
        Config(shutdowns=2),
        ":: state >= target -> break :: d_step { state < target ->",
        ":: d_step { true ->",
    ),
    ("no_worker_after_stop", STOP, "may_register(first) (state < STOP)", "may_register(first) true"),
    ("terminates_at_zero_workers", SHUTDOWN, ":: out_of_work && n == 0 ->", ":: out_of_work ->"),
    ("terminated_once", STOP, "ctl_unchanged -> forget; check(terminates_at", "true -> forget; check(terminates_at"),
    ("count_matches_workers", Config(spawn_failures=1), "count--; in_use[slot] = false;", "in_use[slot] = false;"),
    ("count_within_maximum", Config(), "ctl_unchanged -> forget; check(no_worker", "true -> forget; check(no_worker"),
    ("core_is_kept", Config(maximum=2, capacity=0), "ctl_unchanged -> retire();", "true -> retire();"),
    (
        "one_fate",
        SHUTDOWN,
        "n = count }; d_step { withdraw() }",
        "n = count }; d_step { withdraw(); is_queued = false }",
    ),
    (
        "rejected_after_shutdown",
        Config(core=0, shutdowns=1),
        "(state == SHUTDOWN && first == 0))) inline",
        "state == SHUTDOWN))\ninline",
    ),
    (
        "no_interrupt_before_stop",
        SHUTDOWN,
        "interrupt_if_idle(seek_next_worker())",
        "d_step { interrupt(); seek_next_worker() }",
    ),
    ("interrupted_after_stop", STOP, "interrupted[me] = true; start_task()", "start_task()"),
    ("no_stranded_task", Config(core=0), "threw || KEPT > 0 || queued > 0", "threw || KEPT > 0"),
    ("shutdown_terminates", STOP, "}; try_terminate(); /* A task may have", "};\n/* A task may have"),
    ("every_call_returns", SHUTDOWN, "slot == SLOTS -> unlock() }", "slot == SLOTS -> slot = 0 }"),
    ("liveness", SHUTDOWN, ":: out_of_work -> d_step { retire() }; break", ":: out_of_work"),
]


def pool_of(config):
    pool = {"core": config.core, "maximum": config.maximum, "core_timeout": bool(config.core_timeout)}
    if config.capacity == 0:
        return pool | {"queue": "synchronous"}
    return pool if config.capacity is None else pool | {"queue": "bounded", "capacity": config.capacity}


def outcomes_of_the_cpp(config):
    """In the spec any task may throw, so this is the union over which of them do."""
    outcomes = set()
    for bodies in itertools.product(["", " throws"] if config.throws else [""], repeat=config.tasks):
        calls = [f"execute T{number}{body}" for number, body in enumerate(bodies, start=1)]
        scenario = {
            "version": 1,
            "pool": pool_of(config),
            "faults": {"spawn_failures": config.spawn_failures},
            "threads": [calls[0::2], calls[1::2]]
            + [["shutdown"]] * config.shutdowns
            + [["shutdown_now"]] * config.stops,
        }
        report = subprocess.run([AUDIT, "explore", "--json", json.dumps(scenario)], capture_output=True, check=True)
        for outcome in json.loads(report.stdout)["scenarios"][0]["outcomes"]:
            pool, fates = outcome.split("; ")
            outcomes.add(pool + "; " + ", ".join(sorted(fates.split(", "))))
    return outcomes


def refusals_by_the_model(config, seeds, text=None):
    header = json.dumps({"version": 1, "pool": pool_of(config)})
    traces = ["\n".join([header, *events]) for events in spin.simulate(config, seeds, text)]
    checks = [subprocess.run([AUDIT, "check-trace", "-"], input=t, capture_output=True, text=True) for t in traces]
    return [check.stdout + check.stderr for check in checks if check.returncode != 0]


class Check(unittest.TestCase):
    def holds(self, config, liveness):
        result = spin.verify(config, liveness=liveness)
        print(f"{config}: {'safe and live' if liveness else 'safe'}? {result.error or 'yes'}, {result.states} states")
        self.assertIsNone(result.error)
        self.assertEqual(refusals_by_the_model(config, range(1, 500 if IS_DEEP else 60)), [])
        if not IS_DEEP:
            self.assertEqual(result.outcomes, outcomes_of_the_cpp(config))

    def twin_fails(self, name, config, old, new):
        text = replace_once(spin.SPEC.read_text(), old, new)
        self.assertEqual(spin.verify(config, liveness=name == "liveness", text=text).error, name)

    def every_check_has_a_twin(self):
        checked = set(re.findall(r"check\((\w+),", spin.SPEC.read_text())) - {"property", "enough_slots"}
        self.assertEqual({twin[0] for twin in TWINS}, checked | {"liveness"})

    def the_jdks_check_strands_a_task(self):
        self.assertEqual(spin.verify(Config(shutdowns=1, jdk=1), liveness=False).error, "no_stranded_task")

    def a_search_that_is_cut_short_is_no_pass(self):
        text = spin.SPEC.read_text()
        self.assertRaisesRegex(RuntimeError, "not exhaustive", spin.verify, STOP, liveness=False, text=text, depth=20)
        cramped = spin.verify(Config(core=2, maximum=2), liveness=False, text="#define SLOTS 1\n" + text)
        self.assertEqual(cramped.error, "enough_slots")
        self.assertRaises(RuntimeError, spin.read_report, "Bit statespace search for:\nerrors: 0\n 5 states, stored")

    def the_ties_notice_a_spec_that_drifts(self):
        """This one grows before it queues, which breaks none of its own checks."""
        text = replace_once(
            spin.SPEC.read_text(),
            "n < CORE -> d_step { forget }; add_worker(t, CORE);",
            "true -> d_step { forget }; add_worker(t, MAXIMUM);",
        )
        config = Config(core=0, maximum=1, spawn_failures=1)
        self.assertIn("execute_order", "".join(refusals_by_the_model(config, range(1, 10), text)))
        self.assertNotEqual(spin.verify(config, liveness=False, text=text).outcomes, outcomes_of_the_cpp(config))


def case(method, *arguments):
    check = Check(method)
    return unittest.FunctionTestCase(
        lambda: getattr(check, method)(*arguments), description=f"{method} {arguments[:1]}"
    )


def all_cases():
    if IS_DEEP:
        return [case("holds", config, True) for config in SAFE] + [case("holds", config, False) for config in LARGE]
    return [
        *[case("holds", config, True) for config in LIVE],
        *[case("holds", config, False) for config in SAFE],
        *[case("twin_fails", *twin) for twin in TWINS],
        case("every_check_has_a_twin"),
        case("the_jdks_check_strands_a_task"),
        case("a_search_that_is_cut_short_is_no_pass"),
        case("the_ties_notice_a_spec_that_drifts"),
    ]


if __name__ == "__main__":
    if status_file := os.environ.get("TEST_SHARD_STATUS_FILE"):
        Path(status_file).touch()
    shard = slice(int(os.environ.get("TEST_SHARD_INDEX", 0)), None, int(os.environ.get("TEST_TOTAL_SHARDS", 1)))
    sys.exit(not unittest.TextTestRunner(verbosity=2).run(unittest.TestSuite(all_cases()[shard])).wasSuccessful())
