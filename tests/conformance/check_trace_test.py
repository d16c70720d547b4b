import json
import unittest

from tests.support.audit import BAD_INPUT, PASSED, UNFINISHED, VIOLATED, audit

TRACE = audit("replay", "abrupt_exit", "--format=trace")[1]
LINES = TRACE.splitlines()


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
        self.assertEqual(check("\n".join(lines)), (VIOLATED, expected))

    def test_judges_the_obligations_at_a_rest(self):
        status, output = check(
            "\n".join(
                line for line in LINES if '"tidy"' not in line and '"terminate"' not in line and "close" not in line
            )
        )
        self.assertEqual((status, "VIOLATED shutdown_terminates" in output), (VIOLATED, True))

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
            (start + '{"event":"retire"}', 'line 4: an event needs "worker"'),
            (start + '{"event":"tidy","event":"tidy"}', 'line 4: the key "event" appears twice'),
            (start + " " * 5_000_000, "line 4: longer than the limit of 65536 bytes"),
            (start + "[" * 60_000, "line 4: nested deeper than the limit of 16"),
            (start + '{"event":"call","thread":1,"op":"close"}\n' * 5000, "past the limit of 4096"),
            (TRACE + TRACE, f"line {len(LINES) + 1}: there is more after the end event"),
        ]:
            status, output = check(text)
            self.assertEqual(status, BAD_INPUT, output)
            self.assertIn(message, output)

    def test_a_trace_with_no_events_is_not_a_pass(self):
        self.assertEqual(check(LINES[0] + "\n" + LINES[-1])[0], UNFINISHED)


if __name__ == "__main__":
    unittest.main()
