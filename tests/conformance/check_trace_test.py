import json
import tempfile
import unittest
from pathlib import Path

from tests.support.audit import BAD_INPUT, PASSED, UNFINISHED, VIOLATED, audit

TRACE = audit("replay", "abrupt_exit", "--format=trace")[1]
LINES = TRACE.splitlines()
REST, END = '{"event":"rest"}', '{"event":"end"}'


def execute(task, *events):
    call = {"event": "call", "thread": 7, "op": "execute", "task": task}
    return [json.dumps(event) for event in (call, *events, {"event": "return", "thread": 7, "op": "execute"})]


# Task 90 is queued, and no worker is ever started for it.
STRANDED = ['{"version":1,"pool":{"core":0}}', *execute(90, {"event": "enqueue", "thread": 7, "task": 90})]


def check(text):
    return audit("check-trace", "-", stdin=text.encode())


class CheckTrace(unittest.TestCase):
    def test_accepts_what_the_audit_writes_for_every_scenario(self):
        for name in [line.split()[0] for line in audit("scenarios")[1].splitlines()]:
            for seed in (1, 2, 3):
                status, output = check(audit("replay", name, f"--pct-seed={seed}", "--format=trace")[1])
                self.assertEqual(status, PASSED, name + output)

    def test_names_the_first_bad_line_and_its_rule(self):
        lines = [line for line in LINES if '"retire"' not in line]
        number = next(i for i, line in enumerate(lines, start=1) if '"deregister"' in line)
        expected = f"line {number}: {lines[number - 1]}\n"
        expected += "VIOLATED count_matches_workers: a worker goes through its phases in order\n"
        status, output = check("\n".join(lines))
        self.assertEqual((status, output[: len(expected)]), (VIOLATED, expected))
        self.assertIn("It concerns worker w1.", output)
        self.assertRegex(output, rf"\n +{number} [ |]+deregister[ |]*\n\Z")

    def test_the_lanes_reach_back_to_the_task_concerned(self):
        task_91 = execute(91, {"event": "enqueue", "thread": 7, "task": 91}, {"event": "drop", "task": 91})
        status, output = check("\n".join([*STRANDED, *task_91 * 5000, REST, END]))
        self.assertEqual(status, VIOLATED)
        self.assertIn("It concerns task 90 (queued).", output)
        self.assertRegex(output, r"line +thread 7 +\| pool\n.*\n +3 +enqueue task 90 +\|\n +19981  > execute task 91")
        self.assertLess(len(output.splitlines()), 40)

    def test_takes_many_files_and_gives_the_worst_verdict(self):
        texts = {"good": TRACE, "open": "\n".join([*STRANDED, END]), "cut": LINES[0]}
        texts["bad"] = "\n".join([*STRANDED, REST, END])
        with tempfile.TemporaryDirectory() as folder:
            for name, text in texts.items():
                Path(folder, name).write_text(text)
            for names, expected in [
                ("good good", PASSED),
                ("open good", UNFINISHED),
                ("missing open good", BAD_INPUT),
                ("cut bad open good", VIOLATED),
            ]:
                status, output = audit("check-trace", *(f"{folder}/{name}" for name in names.split()))
                self.assertEqual((status, "PASSED" in output), (expected, expected == PASSED), output)
        self.assertIn('/bad": line 5: ', output)
        self.assertIn("of 4 traces, 1 passed, 1 broke a rule, 1 were unfinished and 1 could not be read", output)

    def test_judges_the_obligations_at_a_rest(self):
        status, output = check(
            "\n".join(
                line for line in LINES if '"tidy"' not in line and '"terminate"' not in line and "close" not in line
            )
        )
        self.assertEqual((status, "VIOLATED shutdown_terminates" in output), (VIOLATED, True))

    def test_judges_what_an_execute_does_after_a_failed_start(self):
        def verdict(pool, *events):
            events = [{"thread": 7, "task": 1} | event for event in events]
            return check("\n".join([json.dumps({"version": 1, "pool": pool}), *execute(1, *events), REST, END]))[1]

        def failed_start(task):
            reserve = {"event": "reserve", "worker": 1, "task": task}
            return [reserve, {"event": "roll_back", "worker": 1, "failed": True}]

        call, end = ({"event": event, "op": "add_helper"} for event in ("call", "return"))
        queued = [{"event": "enqueue"}, call, *failed_start(0), end]
        no_thread, saturated = ({"event": "reject", "reason": reason} for reason in ("no_thread", "saturated"))
        self.assertIn("VIOLATED no_stranded_task", verdict({"core": 0}, *queued))
        self.assertIn("PASSED", verdict({"core": 0}, *queued, {"event": "withdraw"}, no_thread))
        synchronous = {"core": 0, "queue": "synchronous"}
        self.assertIn("not as saturated", verdict(synchronous, *failed_start(1), saturated))
        self.assertIn("PASSED", verdict(synchronous, *failed_start(1), no_thread))

    def test_a_trace_as_it_is_really_saved_reads_like_a_clean_one(self):
        reordered = [json.dumps(dict(reversed(json.loads(line).items())) | {"time": 1.5}) for line in LINES]
        for text in [
            "\r\n".join(LINES),
            "\n \n".join(["", *LINES, ""]),
            "\ufeff" + TRACE,
            "\ufeff\r\n" + TRACE,
            "\n".join(reordered),
        ]:
            self.assertEqual(check(text), check(TRACE))

    def test_a_damaged_trace_gets_a_message_with_its_line(self):
        start = "\n".join(LINES[:3]) + "\n"
        for text, message in [
            ("", "line 1: the trace is empty"),
            (TRACE.replace('"version":1', '"version":2'), "line 1: unknown version 2"),
            (start, "line 3: the trace is cut off"),
            (start + LINES[3][:-4], "line 4: not valid JSON, or cut off"),
            (start + '{"event":"dance"}', 'line 4: "event" must be one of call'),
            (start + '{"event":"Tidy"}', 'line 4: "event" must be one of call'),
            (TRACE.replace('"unbounded"', '"Unbounded"'), 'line 1: "queue" must be one of unbounded'),
            (start + '{"event":"retire"}', 'line 4: an event needs "worker"'),
            (start + '{"event":"tidy","event":"tidy"}', 'line 4: the key "event" appears twice'),
            (start + REST + '\0{"event":"tidy"}', "line 4: holds a NUL byte"),
            (start + " " * 5_000_000, "line 4: longer than the limit of 65536 bytes"),
            (start + "[" * 60_000, "line 4: nested deeper than the limit of 16"),
            (start + '{"event":"call","thread":1,"op":"close"}\n' * 5000, "past the limit of 4096"),
            (TRACE + TRACE, f"line {len(LINES) + 1}: there is more after the end event"),
        ]:
            status, output = check(text)
            self.assertEqual(status, BAD_INPUT, output)
            self.assertIn(message, output)

    def test_a_trace_in_which_nothing_happened_is_not_a_pass(self):
        for events in [[], [REST], ['{"event":"interrupt","worker":1}', REST]]:
            status, output = check("\n".join([LINES[0], *events, END]))
            self.assertEqual((status, "nothing was checked" in output), (UNFINISHED, True))

    def test_effects_after_the_last_rest_are_not_a_pass(self):
        for lines, number in [(STRANDED, 3), ([STRANDED[0], REST, *STRANDED[1:]], 4)]:
            status, output = check("\n".join([*lines, END]))
            self.assertEqual(
                (status, f"no rest follows the effects from line {number} on" in output), (UNFINISHED, True)
            )

    def test_a_call_after_the_last_rest_must_have_returned(self):
        call = '{"event":"call","thread":0,"op":"shutdown"}'
        self.assertEqual(check("\n".join([*LINES[:-1], call, END]))[0], UNFINISHED)
        self.assertEqual(check("\n".join([*LINES[:-1], call, call.replace("call", "return"), END]))[0], PASSED)


if __name__ == "__main__":
    unittest.main()
