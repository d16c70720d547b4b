"""How the audit reads its arguments and users' JSON, and how it starts and ends an adapter."""

import json
import os
import select
import signal
import subprocess
import sys
import tempfile
import unittest

from tests.support.audit import AUDIT, BAD_INPUT, PASSED, audit

INTERNAL_ERROR = 4
RACE = {"version": 1, "pool": {"core": 1}, "threads": [["execute A"], ["shutdown"]]}


def explore(scenario, *options):
    return audit("explore", "--preemptions=0", *options, json.dumps(scenario))


def explore_file(content):
    with tempfile.NamedTemporaryFile() as file:
        file.write(content)
        file.flush()
        return audit("explore", "--preemptions=0", file.name)


class Options(unittest.TestCase):
    def test_a_number_means_what_it_says(self):
        for text, seed in [("010", 10), ("09", 9), ("0x10", 16), (str(2**64 - 1), 2**64 - 1)]:
            self.assertIn(f"(seed {seed})", explore(RACE, f"--seed={text}")[1])
        self.assertIn("in 10 runs", audit("explore", "--pct=010", json.dumps(RACE))[1])

    def test_a_number_that_would_wrap_round_is_refused(self):
        for command in [[], ["explore", "late_offer"], ["conform", "true"]]:
            for text in ["-1", str(2**64), "1.5", ""]:
                status, output = audit(*command, "--seed", text)
                self.assertEqual((status, "--seed: must be a whole number from 0" in output), (BAD_INPUT, True), output)

    def test_a_time_is_a_number_above_zero(self):
        for command in [["explore", "late_offer", "--seconds"], ["conform", "true", "--timeout"]]:
            for text in ["nan", "inf", "0", "-1", "soon"]:
                status, output = audit(*command, text)
                self.assertEqual((status, "must be a number of seconds" in output), (BAD_INPUT, True), output)

    def test_words_in_brackets_stay_whole(self):
        words = ["[a,b]", "[]", "", "--seed=3", "--", "++", "explore", 'a "b"']
        show = "import json, sys; print(json.dumps(sys.argv[1:]), file=sys.stderr)"
        self.assertIn(json.dumps(words), audit("conform", "--", sys.executable, "-c", show, *words)[1])
        self.assertIn("[a,b]", audit("explore", "[a,b]")[1])
        self.assertIn("[a,b]", audit("check-trace", "[a,b]")[1])

    def test_a_report_that_cannot_be_written_is_neither_a_pass_nor_bad_input(self):
        with open("/dev/full", "w") as full:
            run = subprocess.run([AUDIT, "vectors"], stdout=full, stderr=subprocess.PIPE, text=True)
        self.assertEqual((run.returncode, "internal error" in run.stderr), (INTERNAL_ERROR, True))


class UsersJson(unittest.TestCase):
    def test_a_whole_number_may_have_a_point(self):
        self.assertEqual(explore(RACE | {"version": 1.0, "pool": {"core": 1.0, "maximum": 2e0}})[0], PASSED)
        self.assertIn("must be a whole number", explore(RACE | {"pool": {"core": 1.5}})[1])

    def test_a_scenario_may_have_comments(self):
        text = "// Why\r\n" + json.dumps(RACE | {"about": "a // b"}).replace('"pool"', '/* one */ "pool"') + " // end"
        self.assertEqual(explore_file(text.encode("utf-8-sig"))[0], PASSED)

    def test_nothing_hides_behind_a_nul_byte(self):
        status, output = explore_file(json.dumps(RACE).encode() + b"\0 and more")
        self.assertEqual((status, "NUL byte" in output), (BAD_INPUT, True))

    def test_a_name_prints_as_text_but_cannot_steer_the_terminal(self):
        self.assertIn('"Гонка 競合"', explore(RACE | {"name": "Гонка 競合"})[1])
        self.assertIn(r'"é\u001b\u007f\u009b\u202e\n"', explore(RACE | {"name": "é\x1b\x7f\x9b\u202e\n"})[1])
        self.assertIn('"' + "я" * 59 + "...", explore(RACE | {"name": "я" * 99})[1])


class Adapters(unittest.TestCase):
    def test_sigpipe_has_its_usual_effect(self):
        self.assertIn(f"killed by signal {signal.SIGPIPE:d}", audit("conform", "--", "sh", "-c", "kill -PIPE $$")[1])

    def test_a_signal_that_ends_the_audit_ends_the_adapter_and_its_children(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            with subprocess.Popen(
                [AUDIT, "conform", "--timeout=600", "--", "sh", "-c", "read hello; sleep 600 & echo $$ >&2; wait"],
                stderr=subprocess.PIPE,
                preexec_fn=lambda number=number: signal.signal(number, signal.SIG_DFL),
            ) as run:
                group = int(run.stderr.readline())
                run.send_signal(number)
                self.assertEqual(run.wait(), -number)
                # They share this pipe, so it ends when the last of them does.
                has_ended = select.select([run.stderr], [], [], 30)[0]
                if not has_ended:
                    os.killpg(group, signal.SIGKILL)
                self.assertTrue(has_ended)


if __name__ == "__main__":
    unittest.main()
