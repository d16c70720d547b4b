"""The audit as its users meet it."""

import json
import re
import shlex
import tempfile
import unittest
from pathlib import Path

from tests.support.audit import BAD_INPUT, PASSED, UNFINISHED, VIOLATED, audit

RACE = {"version": 1, "pool": {"core": 1}, "threads": [["execute A"], ["shutdown_now"]]}
ALONE = ["--sequences=0", "--compositions=0"]
MUTANT = "jdk_check_under_lock"


def first_json(text):
    return json.JSONDecoder().raw_decode(text)[0]


def replay_arguments(output):
    return shlex.split(output.split("Replay: ")[1].splitlines()[0].split(" -- ")[1])


class Explore(unittest.TestCase):
    def outcomes(self, scenario, *options):
        status, output = audit("explore", "--json", scenario, *options)
        self.assertEqual(status, PASSED, output)
        return first_json(output)["scenarios"][0]["outcomes"]

    def test_lists_the_possible_outcomes(self):
        expected = ["terminated, count 0; A ran", "terminated, count 0; A rejected"]
        self.assertEqual(self.outcomes(json.dumps(RACE)), expected)
        self.assertEqual(self.outcomes(json.dumps(RACE), "--pct=200"), expected)

    def test_an_outcome_names_a_caller_that_is_still_waiting(self):
        scenario = json.dumps(RACE | {"threads": [["submit A blocks", "get A"]]})
        self.assertEqual(self.outcomes(scenario), ["running, count 1; A running; T1 waits in get A"])

    def test_a_file_as_an_editor_saves_it_reads_like_a_clean_one(self):
        text = json.dumps(dict(reversed(RACE.items())), indent="\t").replace("\n", "\r\n\r\n")
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(text.encode("utf-8-sig"))
            self.assertEqual(self.outcomes(file.name), self.outcomes(json.dumps(RACE)))

    def test_names_mean_the_same_however_a_person_types_them(self):
        clean = {
            "version": 1,
            "pool": {"core": 1, "queue": "bounded", "capacity": 1, "growth": "threads_first", "policy": "caller_runs"},
            "faults": {"spawn_failures": 1},
            "threads": [["execute a priority 2 calls core_timeout on then shutdown_now", "invoke_all timed A and B"]],
            "allow": ["deadlock"],
            "never": ["ran on its caller", "a dropped"],
        }
        typed = {
            "Version": 1,
            "POOL": {"Core": 1, "queue": "Bounded", "capacity": 1, "growth": "Threads first", "policy": " caller-runs"},
            "faults": {"spawnFailures": 1},
            "threads": [["Execute a Priority 2 Calls core-timeout ON Then shutdownNow", "InvokeAll Timed A AND B"]],
            "allow": ["Deadlock"],
            "never": ["Ran on its caller", "a Dropped"],
        }
        read = first_json(audit("scenarios", json.dumps(typed))[1])
        self.assertEqual(read, clean | {"pool": clean["pool"] | {"maximum": 1}})

    def test_a_task_may_be_named_like_a_keyword(self):
        for call in ["invoke_all Timed", "invoke_all Timed and And", "collect Timed blocks", "collect timed Timed"]:
            self.assertEqual(first_json(audit("scenarios", scenario({}, [call]))[1])["threads"], [[call]])

    def test_a_printed_scenario_is_a_file_to_start_from(self):
        self.assertEqual(self.outcomes(audit("scenarios", "saturation")[1]), self.outcomes("saturation"))

    def test_a_bad_scenario_is_told_its_mistake(self):
        for change, message in [
            ({"version": 2}, "unknown version 2"),
            ({"pool": {"core": 2, "maximum": 1}}, '"maximum" in "pool" must be a whole number from 2'),
            ({"pool": {"core": 1, "maximun": 2}}, 'unknown key "maximun"'),
            ({"pool": {"core": 1, "Core": 2}}, 'the key "core" appears twice in "pool"'),
            ({"pool": {"core": 1, "queue": "bounded"}}, 'needs "capacity"'),
            ({"threads": [["exeute A"]]}, 'thread 1, call 1, "exeute A": the verb must be one of execute'),
            ({"threads": [["execute A", "execute A"]]}, "two tasks are named A"),
            ({"threads": [["execute A", "cancel A"]]}, "A has no future"),
            ({"threads": [["execute A", "release a"]]}, "no call creates a task named a"),
            ({"threads": [["release B"]]}, "no call creates a task named B"),
            ({"threads": [["execute A'; rm"]]}, "a task's name is"),
            ({"threads": [["resize 2"]]}, "the maximum size is missing"),
            ({"threads": [["execute A calls (shutdown then purge"]]}, "a ) is missing"),
            ({"never": ["lost"]}, 'the fate in "never" must be one of'),
            ({"never": ["B dropped"]}, 'no call creates a task named "B"'),
            ({"allow": ["hang"]}, 'each entry of "allow" must be one of deadlock'),
            ({"threads": ["shutdown"]}, "thread 1 must be a list of calls"),
            ({"threads": [["shutdown"]] * 9}, "1 to 8 threads"),
            ({"about": "x" * 70_000}, "longer than the limit"),
        ]:
            status, output = audit("explore", json.dumps(RACE | change))
            self.assertEqual(status, BAD_INPUT)
            self.assertIn(message, output)
        self.assertIn("nor a built-in scenario", audit("explore", "no_such_thing")[1])
        self.assertIn("longer than the limit", audit("explore", "/dev/zero")[1])

    def test_a_search_that_runs_out_of_time_is_not_a_pass(self):
        status, output = audit("explore", "two_core_workers", "--preemptions=9", "--seconds=0.05")
        self.assertEqual(status, UNFINISHED)
        self.assertIn("CUT OFF", output)

    def test_shards_share_out_every_scenario(self):
        def names(*options):
            return [
                s["name"] for s in first_json(audit("explore", "--preemptions=0", "--json", *options)[1])["scenarios"]
            ]

        self.assertCountEqual(names("--shards=2", "--shard=0") + names("--shards=2", "--shard=1"), names())


def scenario(pool, *threads, **rest):
    return json.dumps({"version": 1, "pool": {"core": 1} | pool, "threads": threads} | rest)


def one_slot(policy):
    return {"queue": "bounded", "capacity": 1, "policy": policy}


class Verdicts(unittest.TestCase):
    def verdict(self, text):
        status, output = audit("explore", "--json", "--preemptions=1", text)
        found = first_json(output)["counterexample"]
        self.assertEqual(status, VIOLATED if found else PASSED)
        return found and found["property"]

    def test_a_hang_fails_unless_it_is_allowed_and_its_mended_twin_passes(self):
        feeds_itself = [["execute P calls execute C"], ["execute B"]]
        nests = [["execute P calls invoke_all X"], ["execute Q calls invoke_all Y"]]
        inline = {"core": 2, "queue": "synchronous", "policy": "caller_runs"}
        for hangs, mended in [
            ((one_slot("block"), *feeds_itself), (one_slot("caller_runs"), *feeds_itself)),
            (({}, ["await_termination", "shutdown"]), ({}, ["shutdown", "await_termination"])),
            (({"core": 2, "maximum": 8}, *nests), (inline, *nests)),
            (({}, ["execute P calls submit C then get C"]), ({"core": 2}, ["execute P calls submit C then get C"])),
        ]:
            self.assertEqual(self.verdict(scenario(*hangs)), "no_deadlock")
            self.assertIsNone(self.verdict(scenario(*hangs, allow=["deadlock"])))
            self.assertIsNone(self.verdict(scenario(*mended)))

    def test_never_fails_on_a_fate_of_any_task_or_of_one(self):
        race = [["execute A", "execute B"], ["shutdown", "await_termination"]]
        for policy, ban, is_broken in [
            ("caller_runs", "dropped", True),
            ("caller_runs", "rejected", False),
            ("abort", "dropped", False),
            ("abort", "B rejected", True),
        ]:
            verdict = self.verdict(scenario(one_slot(policy), *race, never=[ban]))
            self.assertEqual(verdict, "fates_are_allowed" if is_broken else None, (policy, ban))
        crowd = ["execute A blocks", "execute B", "execute C"]
        self.assertIsNone(self.verdict(scenario(one_slot("caller_runs"), crowd, never=["B ran"])))
        self.assertIsNotNone(self.verdict(scenario(one_slot("caller_runs"), crowd, never=["C ran"])))

    def test_fates_say_what_happened_and_each_outcome_replays(self):
        for policy, fate in [("abort", "rejected"), ("discard", "dropped"), ("block", "blocked")]:
            text = scenario(one_slot(policy), ["execute A blocks", "execute B", "execute C"])
            [outcome] = first_json(audit("explore", "--json", text)[1])["scenarios"][0]["outcome_details"]
            self.assertEqual(outcome["fates"], {"A": "running", "B": "queued", "C": fate})
            self.assertEqual(outcome["waiting"], [{"who": "T1", "call": "execute C"}] if policy == "block" else [])
        listed = re.findall(r"^ {6}(.*)  \((--schedule=.*)\)$", audit("explore", "saturation")[1], re.MULTILINE)
        self.assertGreater(len(listed), 1)
        for outcome, schedule in listed:
            self.assertIn("Before the clean-up: " + outcome + "\n", audit("replay", "saturation", schedule)[1])

    def test_brackets_say_whose_call_is_next(self):
        call = "execute A calls (execute B calls purge then prestart) then (invoke_all C and D) then shutdown"
        self.assertEqual(first_json(audit("scenarios", scenario({}, [call]))[1])["threads"], [[call]])


class Counterexamples(unittest.TestCase):
    def test_a_failure_prints_a_command_that_replays_it_exactly(self):
        # This mutant breaks more than one property, and the seed decides which a generated program meets first.
        for arguments, name in [(["explore", "--preemptions=1"], "no_stranded_task"), (["--no-search"], "")]:
            status, found = audit(*arguments, mutant=MUTANT)
            self.assertEqual(status, VIOLATED)
            self.assertIn("VIOLATED " + name, found)
            status, replayed = audit(*replay_arguments(found), mutant=MUTANT)
            self.assertEqual(status, VIOLATED)
            self.assertIn(replayed, found)
            self.assertLess(len(replayed.splitlines()), 30)

    def test_a_crash_and_a_pile_of_threads_are_violations_that_replay(self):
        for mutant, scenario, name in [
            ("crashes_on_roll_back", "spawn_fails", "never_crashes"),
            ("leaver_joins_its_predecessor", "slow_exit", "threads_are_bounded"),
        ]:
            status, found = audit("explore", scenario, mutant=mutant)
            self.assertEqual((status, "VIOLATED " + name in found), (VIOLATED, True), found)
            self.assertIn("VIOLATED " + name, audit(*replay_arguments(found), mutant=mutant)[1])

    def test_the_comparison_at_rest_shrinks_what_it_finds(self):
        status, found = audit("--interleavings=0", "--pct-programs=0", "--no-search", mutant="resize_changes_nothing")
        self.assertEqual((status, "VIOLATED the figures at rest" in found), (VIOLATED, True), found)
        self.assertLessEqual(found.count('{"op":'), 4, found)

    def test_each_false_claim_has_a_witness_that_replays(self):
        for name in [line.split()[0] for line in audit("witness")[1].splitlines()]:
            status, found = audit("witness", name)
            self.assertEqual((status, "False here: " in found), (PASSED, True))
            self.assertEqual(audit(*replay_arguments(found)), (PASSED, found))

    def test_a_schedule_from_elsewhere_is_refused(self):
        self.assertIn("does not fit", audit("replay", "late_offer", "--schedule=9999:1")[1])
        self.assertIn("a schedule looks like", audit("replay", "late_offer", "--schedule=soon")[1])

    def test_users_text_stays_text(self):
        scenario = json.dumps(RACE | {"name": "a'; echo \x1b[2J", "threads": [["execute end"], ["shutdown"]]})
        self.assertNotIn("\x1b", audit("explore", scenario)[1])
        self.assertNotIn("echo", audit("replay", scenario)[1])
        diagram = audit("replay", scenario, "--format=mermaid")[1]
        self.assertRegex(
            diagram, r"\AsequenceDiagram\n(  (participant .*|(t\d->>pool|Note over \w+): ([^;#<>\n]|#\d+;)+)\n)+\Z"
        )


class Report(unittest.TestCase):
    def test_json_gives_the_checks_behind_each_property(self):
        status, output = audit(
            "--json", "--seed=5", "--interleavings=2000", "--pct-programs=3", "--preemptions=0", *ALONE
        )
        report = first_json(output)
        self.assertEqual((status, report["result"], report["seed"]), (PASSED, "passed", 5))
        self.assertEqual((report["runs"]["generated"], report["runs"]["pct"]), (2000, 300))
        untested = {name for name, counts in report["properties"].items() if counts["generated"] == 0}
        self.assertEqual(untested, {"no_deadlock", "fates_are_allowed"})
        self.assertLess(report["properties"]["state_never_falls"]["generated"], 2000 * 4 + 1)
        self.assertTrue(all(s["finished"] for s in report["scenarios"]) and all(report["witnesses"].values()))

    def test_a_run_that_tested_too_little_is_not_a_pass(self):
        status, output = audit("--interleavings=1", "--pct-programs=0", "--no-search", *ALONE)
        self.assertEqual((status, "A property was never tested" in output), (UNFINISHED, True))
        self.assertEqual(audit("explore", json.dumps(RACE | {"threads": [[]]}))[0], UNFINISHED)
        self.assertRegex(audit("explore", json.dumps(RACE))[1], "Not tested by these runs:.* core_is_kept")

    def test_an_option_that_would_be_ignored_is_refused(self):
        self.assertEqual(audit("--preemptions=3", "explore")[0], BAD_INPUT)


if __name__ == "__main__":
    unittest.main()
