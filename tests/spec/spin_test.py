"""Spin over a table of configurations, its two ties to the C++, and the broken twins.

By default it takes the small rows and a few twins. --full takes the other rows and every twin, and --deep the largest.
"""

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
RUN = "deep" if "--deep" in sys.argv else "full" if "--full" in sys.argv else "default"
RANDOM_RUNS = {"default": 15, "full": 60, "deep": 500}

# The default run searches the twins of these. Each costs a second, to compile.
SAMPLED_PROPERTIES = ["shutdown_terminates", "saturation_is_exact", "growth_follows_demand", "drain_accepts_own_tasks"]

# The default run checks these for safety and for liveness.
SMALL_LIVE = [
    Config(core=0, maximum=2, capacity=1),
    Config(core=1, maximum=1, capacity=0, threads_first=1),
    Config(core=1, maximum=1, shutdowns=1, drain=1),
]

# The default run checks these for safety.
SMALL_SAFE = [
    Config(core=1, maximum=1, stops=1),
    Config(core=2, maximum=2, threads_first=1, blocks=2),
]

# The full run checks these for safety and for liveness.
LIVE = [
    Config(core=1, maximum=1, stops=1),
    Config(core=2, maximum=2, shutdowns=1, core_timeout=1),
    Config(core=1, maximum=1, spawn_failures=2, throws=1),
    Config(core=1, maximum=1, capacity=0, tasks=3, threads_first=1),
    Config(core=1, maximum=1, shutdowns=1, threads_first=1, drain=1),
]

# The full run checks these for safety, and the deep run for liveness too.
SAFE = [
    Config(core=0, maximum=1, stops=1),
    Config(core=1, maximum=2, capacity=0, shutdowns=1),
    Config(core=1, maximum=1, shutdowns=1),
    Config(core=0, maximum=2, capacity=0, shutdowns=1),
    Config(core=1, maximum=2, capacity=1, tasks=3),
    Config(core=1, maximum=1, stops=1, throws=1),
    Config(core=1, maximum=1, stops=1, spawn_failures=2),
]

# The full run checks these for safety.
SAFE_FOR_SERVERS = [
    Config(core=0, maximum=2, threads_first=1, blocks=2),
    Config(core=2, maximum=2, capacity=0, tasks=3, threads_first=1, blocks=3),
    Config(core=2, maximum=2, capacity=0, spawn_failures=1, threads_first=1, blocks=2),
    Config(core=1, maximum=1, capacity=0, stops=1, threads_first=1),
    Config(core=1, maximum=1, shutdowns=1, stops=1, drain=1),
    Config(core=0, maximum=1, shutdowns=1, throws=1, spawn_failures=1, drain=1),
]

# The deep run checks these for safety.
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
    if config.threads_first:
        pool["growth"] = "threads_first"
    if config.capacity == 0:
        return pool | {"queue": "synchronous"}
    return pool if config.capacity is None else pool | {"queue": "bounded", "capacity": config.capacity}


def is_a_scenario(config):
    """A scenario's task cannot both submit and throw."""
    return not (config.drain and config.throws)


def calls_of(config, bodies):
    calls = [
        f"execute T{number}{' holds' if number <= config.blocks else body}" for number, body in enumerate(bodies, 1)
    ]
    return [f"{calls[0]} calls {calls[-1]}", *calls[1:-1]] if config.drain else calls


def in_the_specs_words(outcome):
    """The spec gives a task its fate as it starts, and none to one that is queued or was never submitted."""
    pool, fates = outcome.split("; ")[:2]
    return pool + "; " + ", ".join(sorted(fates.replace("running", "ran").replace("unsubmitted", "queued").split(", ")))


def outcomes_of_the_cpp(config):
    """In the spec any task may throw, so this is the union over which of them do."""
    outcomes = set()
    for bodies in itertools.product(["", " throws"] if config.throws else [""], repeat=config.tasks):
        calls = calls_of(config, bodies)
        scenario = {
            "version": 1,
            "pool": pool_of(config),
            "faults": {"spawn_failures": config.spawn_failures},
            "threads": [thread for thread in (calls[0::2], calls[1::2]) if thread]
            + [["drain" if config.drain else "shutdown"]] * config.shutdowns
            + [["shutdown_now"]] * config.stops,
        }
        report = subprocess.run([AUDIT, "explore", "--json", json.dumps(scenario)], capture_output=True, check=True)
        outcomes.update(map(in_the_specs_words, json.loads(report.stdout)["scenarios"][0]["outcomes"]))
    return outcomes


def refusals_by_the_model(config, seeds, text=None):
    header = json.dumps({"version": 1, "pool": pool_of(config)})
    traces = ["\n".join([header, *events]) for events in spin.simulate(config, seeds, text)]
    checks = [subprocess.run([AUDIT, "check-trace", "-"], input=t, capture_output=True, text=True) for t in traces]
    return [check.stdout + check.stderr for check in checks if check.returncode != 0]


class Check(unittest.TestCase):
    def holds(self, config, liveness):
        started = os.times().children_user
        result = spin.verify(config, liveness=liveness, is_large=RUN != "default")
        cost = f"{result.states} states, {os.times().children_user - started:.0f} s of CPU"
        print(f"{config}: {'safe and live' if liveness else 'safe'}? {result.error or 'yes'}, {cost}", flush=True)
        self.assertIsNone(result.error)
        self.assertEqual(refusals_by_the_model(config, range(1, 1 + RANDOM_RUNS[RUN])), [])
        if RUN != "deep" and is_a_scenario(config):
            self.assertEqual(result.outcomes, outcomes_of_the_cpp(config))

    def twin_fails_at_its_assertion(self, site, config, old, new):
        text = spin_twins.with_only_assertion(replace_once(spin.spec_text(), old, new), site)
        self.assertEqual(spin.verify(config, liveness=False, text=text).error, site[0])

    def twin_never_reaches_its_goal(self, goal, config, old, new):
        text = spin_twins.with_only_goal(replace_once(spin.spec_text(), old, new), goal)
        self.assertEqual(spin.verify(config, liveness=True, text=text).error, "liveness")

    def every_assertion_and_every_goal_has_a_twin(self):
        text = spin.spec_text()
        self.assertCountEqual([twin[0] for twin in spin_twins.OF_ASSERTIONS], spin_twins.assertions_in(text))
        self.assertCountEqual([twin[0] for twin in spin_twins.OF_GOALS], spin_twins.goals_in(text))
        self.assertEqual(len(re.findall(r"\bassert\s*\(", text)), 1, "an assertion must be written as a check")

    def every_twin_still_applies(self):
        for _, _, old, new in [*spin_twins.OF_ASSERTIONS, *spin_twins.OF_SERVERS, *spin_twins.OF_GOALS]:
            replace_once(spin.spec_text(), old, new)

    def the_jdks_check_strands_a_task(self):
        self.assertEqual(spin.verify(Config(shutdowns=1, jdk=1), liveness=False).error, "no_stranded_task")

    def a_search_that_is_cut_short_is_no_pass(self):
        with self.assertRaisesRegex(RuntimeError, "not exhaustive"):
            spin.verify(Config(stops=1), liveness=False, text=spin.spec_text(), depth=20)
        self.assertRaises(RuntimeError, spin.read_report, "Bit statespace search for:\nerrors: 0\n 5 states, stored")

    def the_ties_notice_a_spec_that_drifts(self):
        """This one grows before it queues, which breaks none of its own checks."""
        text = replace_once(
            spin.spec_text(),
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


def default_cases():
    sample = [twin for twin in spin_twins.OF_ASSERTIONS if twin[0][0] in SAMPLED_PROPERTIES]
    return [
        *[case("holds", config, True) for config in SMALL_LIVE],
        *[case("holds", config, False) for config in SMALL_SAFE],
        *[case("twin_fails_at_its_assertion", *twin) for twin in sample],
        case("every_assertion_and_every_goal_has_a_twin"),
        case("every_twin_still_applies"),
        case("the_jdks_check_strands_a_task"),
        case("a_search_that_is_cut_short_is_no_pass"),
    ]


def full_cases():
    return [
        *[case("holds", config, True) for config in SMALL_LIVE + LIVE],
        *[case("holds", config, False) for config in SAFE + SAFE_FOR_SERVERS],
        *[case("twin_fails_at_its_assertion", *twin) for twin in spin_twins.OF_ASSERTIONS + spin_twins.OF_SERVERS],
        *[case("twin_never_reaches_its_goal", *twin) for twin in spin_twins.OF_GOALS],
        case("the_ties_notice_a_spec_that_drifts"),
    ]


def deep_cases():
    return [
        *[case("holds", config, True) for config in SAFE],
        *[case("holds", config, False) for config in LARGE],
    ]


if __name__ == "__main__":
    if status_file := os.environ.get("TEST_SHARD_STATUS_FILE"):
        Path(status_file).touch()
    shard = slice(int(os.environ.get("TEST_SHARD_INDEX", 0)), None, int(os.environ.get("TEST_TOTAL_SHARDS", 1)))
    cases = {"default": default_cases, "full": full_cases, "deep": deep_cases}[RUN]()
    sys.exit(not unittest.TextTestRunner(verbosity=2).run(unittest.TestSuite(cases[shard])).wasSuccessful())
