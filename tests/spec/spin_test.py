"""Spin over a table of configurations, its two ties to the C++, and the broken twins. --deep takes the larger table."""

import itertools
import json
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

from tests.spec import spin, spin_twins
from tests.spec.spin import Config
from tests.support.edit import replace_once

AUDIT = "src/audit/audit"
IS_DEEP = "--deep" in sys.argv

# Checked for safety and for liveness.
LIVE = [
    Config(core=1, maximum=1, stops=1),
    Config(core=2, maximum=2, shutdowns=1, core_timeout=1),
    Config(core=0, maximum=2, capacity=1),
    Config(core=1, maximum=1, spawn_failures=2, throws=1),
]

# Checked for safety; the deep run checks these for liveness too.
SAFE = [
    Config(core=0, maximum=1, stops=1),
    Config(core=1, maximum=2, capacity=0, shutdowns=1),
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
        started = os.times().children_user
        result = spin.verify(config, liveness=liveness)
        cost = f"{result.states} states, {os.times().children_user - started:.0f} s of CPU"
        print(f"{config}: {'safe and live' if liveness else 'safe'}? {result.error or 'yes'}, {cost}", flush=True)
        self.assertIsNone(result.error)
        self.assertEqual(refusals_by_the_model(config, range(1, 500 if IS_DEEP else 60)), [])
        if not IS_DEEP:
            self.assertEqual(result.outcomes, outcomes_of_the_cpp(config))

    def twin_fails_at_its_assertion(self, site, config, old, new):
        text = spin_twins.with_only_assertion(replace_once(spin.SPEC.read_text(), old, new), site)
        self.assertEqual(spin.verify(config, liveness=False, text=text).error, site[0])

    def twin_never_reaches_its_goal(self, goal, config, old, new):
        text = spin_twins.with_only_goal(replace_once(spin.SPEC.read_text(), old, new), goal)
        self.assertEqual(spin.verify(config, liveness=True, text=text).error, "liveness")

    def every_assertion_and_every_goal_has_a_twin(self):
        text = spin.SPEC.read_text()
        self.assertCountEqual([twin[0] for twin in spin_twins.OF_ASSERTIONS], spin_twins.assertions_in(text))
        self.assertCountEqual([twin[0] for twin in spin_twins.OF_GOALS], spin_twins.goals_in(text))
        self.assertEqual(len(re.findall(r"\bassert\s*\(", text)), 1, "an assertion must be written as a check")

    def the_jdks_check_strands_a_task(self):
        self.assertEqual(spin.verify(Config(shutdowns=1, jdk=1), liveness=False).error, "no_stranded_task")

    def a_search_that_is_cut_short_is_no_pass(self):
        with self.assertRaisesRegex(RuntimeError, "not exhaustive"):
            spin.verify(Config(stops=1), liveness=False, text=spin.SPEC.read_text(), depth=20)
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
        *[case("twin_fails_at_its_assertion", *twin) for twin in spin_twins.OF_ASSERTIONS],
        *[case("twin_never_reaches_its_goal", *twin) for twin in spin_twins.OF_GOALS],
        case("every_assertion_and_every_goal_has_a_twin"),
        case("the_jdks_check_strands_a_task"),
        case("a_search_that_is_cut_short_is_no_pass"),
        case("the_ties_notice_a_spec_that_drifts"),
    ]


if __name__ == "__main__":
    if status_file := os.environ.get("TEST_SHARD_STATUS_FILE"):
        Path(status_file).touch()
    shard = slice(int(os.environ.get("TEST_SHARD_INDEX", 0)), None, int(os.environ.get("TEST_TOTAL_SHARDS", 1)))
    sys.exit(not unittest.TextTestRunner(verbosity=2).run(unittest.TestSuite(all_cases()[shard])).wasSuccessful())
