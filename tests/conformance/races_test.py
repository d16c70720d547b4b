"""`conform --races` on the worked port, on its slips, and on adapters that cannot be trusted."""

import json
import re
import shlex
import sys
import unittest

from docs.examples.port.slips import SLIPS
from tests.support.audit import BAD_INPUT, PASSED, UNFINISHED, VIOLATED, audit

FOLDER = "docs/examples/port"
PORT = [sys.executable, "-EB", FOLDER + "/adapter.py"]  # -E, or Bazel keeps it from importing its neighbours
SMALL = ["--scenario=core_zero_vs_shutdown", "--preemptions=1"]

# Where each slip shows soonest, to keep this test short. races_sweep_test gives no such hint.
CAUGHT = {
    "jdk_check_under_lock": ("execute_vs_shutdown", "no_stranded_task"),
    "jdk_discard_oldest_does_not_terminate": ("discard_oldest_vs_shutdown", "shutdown_terminates"),
    "no_second_look": ("late_offer", "rejected_after_shutdown"),
    "no_rescue_at_zero_workers": ("core_zero_vs_shutdown", "no_stranded_task"),
    "blind_increment": ("caller_runs", "no_worker_after_stop"),
    "no_check_under_lock": ("caller_runs", "no_worker_after_stop"),
    "leaves_task_with_no_thread": ("spawn_fails", "no_stranded_task"),
    "saturated_for_no_thread": ("spawn_fails_past_core", "execute_order"),
    "registers_before_starting": ("spawn_fails", "count_matches_workers"),
    "keeps_stale_interrupt": ("execute_vs_shutdown", "no_interrupt_before_stop"),
    "reads_state_before_clearing_interrupt": ("caller_runs", "interrupted_after_stop"),
    "reads_state_before_clearing_wake_up": ("shutdown_spares_the_busy", "shutdown_terminates"),
    "blind_decrement": ("scout_retires", "core_is_kept"),
    "no_replacement": ("abrupt_exit", "no_stranded_task"),
    "no_replacement_for_late_task": ("last_worker_times_out", "no_stranded_task"),
    "withdraw_does_not_terminate": ("core_zero_vs_shutdown", "shutdown_terminates"),
    "remove_does_not_terminate": ("remove_vs_termination", "shutdown_terminates"),
    "roll_back_does_not_terminate": ("spawn_fails_vs_shutdown", "shutdown_terminates"),
    "interrupts_before_stop": ("shutdown_now_interrupts", "no_interrupt_before_stop"),
    "terminate_wakes_no_worker": ("shutdown_spreads", "shutdown_terminates"),
    "terminate_wakes_no_waiter": ("await_termination", "every_call_returns"),
    "tidies_by_store": ("remove_vs_termination", "terminated_once"),
}


def races(*options, adapter=PORT):
    return audit("conform", "--races", *options, "--", *adapter)


def port_with(statements, *arguments):
    """The worked port, after some Python that may replace its parts. `point` and `report` are the originals."""
    program = f"""
import os, random, sys
sys.path.insert(0, "{FOLDER}")
import adapter, slips
slips.plant_from_command_line()
del sys.argv[1:]
import pool, stepping
from stepping import Race
point, report = Race.point, Race.report
{statements}
adapter.main()
"""
    return [sys.executable, "-c", program, *arguments]


def replay_arguments(output):
    return shlex.split(output.split("Replay: ./bazelw run //:audit -- ")[1].splitlines()[0])


class WorkedPort(unittest.TestCase):
    def test_agrees_with_the_model_one_request_at_a_time(self):
        status, output = audit("conform", "--", *PORT)
        self.assertEqual((status, output.splitlines()[-1]), (PASSED, "PASSED"), output)

    def test_has_no_race_within_one_preemption(self):
        status, output = races("--preemptions=1")
        self.assertEqual(status, PASSED, output)
        self.assertRegex(
            output,
            r"in \d{4,} schedules of \d\d scenarios, with up to 1 preemption, leaving out: \d+ skipped scenarios\n",
        )
        self.assertRegex(output, r"for races\n  skipped \d\d scenarios that the protocol cannot express\n  up to 0")

    def test_each_slip_is_caught_and_replays(self):
        self.assertEqual(CAUGHT.keys(), SLIPS.keys() - {"no_point_before_sizes"})
        for slip, (scenario, broken) in CAUGHT.items():
            with self.subTest(slip):
                status, found = races("--scenario", scenario, adapter=[*PORT, "--slip", slip])
                self.assertEqual((status, f"\nVIOLATED {broken}: " in found), (VIOLATED, True), found)
                status, replayed = audit(*replay_arguments(found))
                self.assertEqual(status, VIOLATED)
                self.assertIn(replayed, found)

    def test_a_failure_is_shrunk_and_shows_where_a_thread_was_held(self):
        scenario = {"version": 1, "pool": {"core": 1, "queue": "lifo"}, "setup": ["core_timeout off"]}
        scenario["threads"] = [["execute A throws"], ["execute B priority 3"], ["shutdown"]]
        for method in ["--preemptions=1", "--pct=3000"]:
            output = races("--scenario", json.dumps(scenario), method, adapter=[*PORT, "--slip=jdk_check_under_lock"])[
                1
            ]
            self.assertIn('"policy":"abort"}\n  T1:    execute A\n  T2:    execute B\n  T3:    shutdown\n\n', output)
            self.assertRegex(output, r"\(waits at .*(.|\n)*It concerns task [AB] \(queued\)")
        command, *rest = replay_arguments(output)
        self.assertIn('. read "ctl"', audit(command, "--points", *rest)[1])

    def test_effects_under_one_lock_need_no_points_between_them(self):
        adapter = port_with("""
def under_one_lock(race, kind, at, until=None):
    if at not in ("ctl", "queue"):
        return kind == "read" or point(race, kind, at, until)
    return kind == "read" or point(race, "lock", "the lock", until)
Race.point = under_one_lock""")
        status, output = races("--scenario=late_offer", "--preemptions=0", adapter=adapter)
        self.assertEqual(status, PASSED, output)

    def test_the_sizes_may_be_guarded_by_a_lock_or_kept_apart(self):
        for statements in [
            "Race.point = lambda s, kind, at, until=None: point(s, 'lock' if at == 'settings' else kind, at, until)",
            """
def kept_apart(race, kind, at, until=None):
    if at != "settings":
        return point(race, kind, at, until)
    return point(race, kind, "core") and (kind == "read" or point(race, kind, "maximum"))
Race.point = kept_apart""",
        ]:
            status, output = races("--scenario=raise_core", "--preemptions=0", adapter=port_with(statements))
            self.assertEqual(status, PASSED, output)

    def test_the_order_of_the_jdk_gets_a_hint_and_passes_only_without_failed_spawns(self):
        options = ["--scenario=spawn_fails", "--preemptions=0"]
        slip = "--slip=registers_before_starting"
        self.assertIn("Start the thread first, and then report register.", races(*options, adapter=[*PORT, slip])[1])
        adapter = port_with(
            "Race.point = lambda s, kind, at, until=None: kind == 'spawn' or point(s, kind, at, until)", slip
        )
        status, output = races(*options, adapter=adapter)
        self.assertEqual((status, "leaving out: " in output, "failed spawns" in output), (PASSED, True, True), output)

    def test_a_task_may_throw_on_its_caller(self):
        scenario = {"version": 1, "pool": {"core": 1, "queue": "synchronous", "policy": "caller_runs"}}
        scenario["threads"] = [["execute A blocks", "execute B throws"]]
        status, output = races("--scenario", json.dumps(scenario), "--schedule=-")
        self.assertEqual((status, "runs B" in output, "< refused" in output), (PASSED, True, True), output)

    def test_a_schedule_from_elsewhere_is_refused(self):
        self.assertEqual(races("--scenario=late_offer", "--schedule=-")[0], PASSED)
        self.assertIn("does not fit", races("--scenario=late_offer", "--schedule=9999:1")[1])
        self.assertEqual(races("--scenario=late_offer", "--schedule=soon")[0], BAD_INPUT)


class NotAPass(unittest.TestCase):
    def assert_ends(self, expected_status, message, result):
        status, output = result
        self.assertEqual((status, message in output, "PASSED" in output), (expected_status, True, False), output)

    def test_an_adapter_that_cannot_step(self):
        adapter = ["sh", "-c", """read hello; echo '{"version":1}'"""]
        self.assert_ends(UNFINISHED, 'has no "stepping"', races(adapter=adapter))

    def test_a_search_that_is_cut_off_or_has_nothing_to_run(self):
        self.assert_ends(UNFINISHED, "the time ran out", races("--seconds=0.05"))
        self.assert_ends(UNFINISHED, "skipped for close", races("--scenario=two_closes"))
        self.assert_ends(UNFINISHED, "was asked for was skipped", races("--scenario=two_closes", *SMALL))
        self.assert_ends(UNFINISHED, "no scenario ran a task", races("--scenario=two_shutdowns", "--preemptions=0"))
        adapter = ["sh", "-c", """read hello; echo '{"version":1,"stepping":1,"lacks":["shutdown"]}'"""]
        self.assert_ends(UNFINISHED, " scenarios for what the adapter lacks: shutdown\n", races(adapter=adapter))
        adapter[-1] = adapter[-1].replace("shutdown", "await_termination")
        result = races("--scenario=await_termination", adapter=adapter)
        self.assert_ends(UNFINISHED, "skipped for await_termination, which the adapter lacks", result)

    def test_a_port_with_too_few_points(self):
        for is_missing, gap in [
            ("kind == 'read'", "no point comes between enqueue and return"),
            ("at == 'ctl' and kind == 'read'", '"ctl" has no read point'),
            ("at == 'w1' and kind == 'write'", "no point comes between advance and interrupt"),
            ("at == 'ctl' and kind == 'write'", "no write or lock point comes just before reserve"),
        ]:
            adapter = port_with(
                f"Race.point = lambda s, kind, at, until=None: {is_missing} or point(s, kind, at, until)"
            )
            self.assert_ends(
                UNFINISHED, gap, races("--scenario=shutdown_now_interrupts", "--preemptions=0", adapter=adapter)
            )

    def test_a_port_with_no_point_on_its_sizes(self):
        without = "Race.point = lambda s, kind, at, until=None: {} or point(s, kind, at, until)"
        for adapter in [
            [*PORT, "--slip=no_point_before_sizes"],
            port_with(without.format("at == 'settings'")),
            port_with(without.format("at == 'settings' and kind == 'read'")),
        ]:
            result = races("--scenario=raise_core", "--preemptions=0", adapter=adapter)
            self.assert_ends(UNFINISHED, "the sizes lack a point", result)

    def test_a_port_that_parks_again_when_it_is_told_to_time_out(self):
        adapter = port_with("""
import sync
park = sync.Parker.park
sync.Parker.park = lambda parker, timeout=None: any(park(parker, timeout) for _ in iter(int, 1))""")
        scenario = json.dumps({"version": 1, "pool": {"core": 0}, "threads": [["execute A"]]})
        self.assert_ends(VIOLATED, "within 4,000 turns", races("--scenario", scenario, "--schedule=-", adapter=adapter))

    def test_a_port_that_does_not_say_what_it_does(self):
        for statements, message in [
            ("pool.report = lambda *_, **__: None; pool.Pool.execute = lambda *_: None", "reported no call event"),
            ("Race.run_task = lambda *_: None", "a task that finishes has run"),
            ("run = Race.run_task; Race.run_task = lambda *a: run(*a) or run(*a)", "a task runs once"),
            ("pool.Pool.execute = pool.Pool._admit", "always under the abort policy"),
            ("pool.Pool.shutdown = lambda _: None", "shutdown leaves the pool shut down"),
        ]:
            self.assert_ends(VIOLATED, message, races(*SMALL, adapter=port_with(statements)))
        adapter = port_with("pool.Pool.reconfigure = lambda *_, **__: None")
        self.assert_ends(VIOLATED, "resize sets the sizes", races("--scenario=shrink", adapter=adapter))

    def test_a_port_that_never_comes_to_rest(self):
        for statements, message in [
            ("pool.Pool.shutdown = lambda p: [p.ctl.load() for _ in iter(int, 1)]", "within 4,000 turns"),
            ("pool.Pool.shutdown = lambda p: [p._main_lock.__enter__() for _ in 'ab']", "no thread waits for a lock"),
        ]:
            scenario = json.dumps({"version": 1, "pool": {"core": 1}, "threads": [["shutdown"]]})
            result = races("--scenario", scenario, adapter=port_with(statements))
            self.assert_ends(VIOLATED, message, result)
            self.assertLess(len(re.findall("\n", result[1])), 60)

    def test_an_adapter_that_misbehaves(self):
        for statements, message in [
            ("Race.report = lambda s, e, **m: report(s, e, time=random.random(), **m)", "must give the same replies"),
            ("Race.report = lambda s, e, **m: report(s, e, **m | {'task': 99})", "this scenario has no task 99"),
            ("Race.point = lambda s, kind, at, until=None: point(s, kind, at, bool)", '"ready" leaves out thread'),
            ("pool.Pool.shutdown = lambda _: os._exit(5)", "exited with status 5"),
        ]:
            self.assert_ends(VIOLATED, message, races(*SMALL, adapter=port_with(statements)))

    def test_an_option_that_would_be_ignored_is_refused(self):
        for options in [["--races", "--keep-going"], ["--preemptions=1"], ["--races", "--points"]]:
            self.assertEqual(audit("conform", *options, "--", *PORT)[0], BAD_INPUT)


if __name__ == "__main__":
    unittest.main()
