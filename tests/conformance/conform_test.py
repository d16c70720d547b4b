"""`conform` against our adapter, the JDK's, a wrong one, and ones that misbehave."""

import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from tests.support.audit import BAD_INPUT, PASSED, UNFINISHED, VIOLATED, audit

HERE = "tests/conformance/"
OURS = HERE + "tpe_adapter"
WRONG = ["env", "TPE_MUTANT=grows_before_it_queues", HERE + "wrong_adapter"]
ONE_WORKER = HERE + "one_worker_adapter.py"
VECTORS = Path("spec/vectors.jsonl")
HELLO = """read request; echo '{"version":1}'; read request; """


def conform(*command, options=()):
    return audit("conform", *options, "--", *command)


def ours_with_hello(**hello):
    return ["sh", "-c", f"read request; echo '{json.dumps({'version': 1} | hello)}'; exec {OURS}"]


def ours_changed(statement, **hello):
    """Our adapter, with a Python statement applied to each reply `r` to a request `q`."""
    program = f"""
import json, subprocess, sys
ours = subprocess.Popen("{OURS}", stdin=-1, stdout=-1, text=True)
for line in sys.stdin:
    print(line, end="", file=ours.stdin, flush=True)
    q, r = json.loads(line), json.loads(ours.stdout.readline())
    if q["op"] == "hello":
        r |= {hello}
    else:
        {statement}
    print(json.dumps(r), flush=True)
"""
    return [sys.executable, "-c", program]


def conform_to_executes(count, *settings):
    """Only one vector, which gives `count` tasks to one worker."""
    new = {"op": "new", "core": 1, "maximum": 1, "queue": "unbounded", "policy": "abort"}
    first = {"pool_size": 1, "active": 1, "largest": 1, "running": [1]}
    lines = [{"version": 1}, {"case": "long", "send": new}] + [
        {"send": {"op": "execute", "task": n}, "changes": {"tasks": n} | (first if n == 1 else {"queued": n - 1})}
        for n in range(1, count + 1)
    ]
    with tempfile.NamedTemporaryFile("w") as file:
        print(*map(json.dumps, lines), sep="\n", file=file, flush=True)
        return conform(sys.executable, ONE_WORKER, *settings, options=["--sequences=0", f"--vectors={file.name}"])


class Adapters(unittest.TestCase):
    def test_ours_agrees_everywhere(self):
        status, output = conform(OURS, options=["--sequences=500", f"--vectors={VECTORS}"])
        self.assertEqual(status, PASSED, output)
        self.assertRegex(output, r"vectors: \d+ agree\ngenerated sequences \(seed 1\): 500 agree\nPASSED\n")

    def test_the_jdk_agrees_except_where_it_must_differ(self):
        status, output = conform("java", HERE + "JdkAdapter.java", options=["--timeout=120"])
        self.assertEqual(status, PASSED, output)
        self.assertIn("2 differ as declared", output)
        self.assertIn(": 200 agree\n", output)

    def test_the_jdk_hangs_and_deviates_as_documented(self):
        run = subprocess.run(["java", HERE + "JdkDeviations.java"], capture_output=True, text=True)
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)
        self.assertIn("seen     2: discard-oldest hangs", run.stdout)

    def test_a_pool_that_grows_before_it_queues_is_caught_in_few_commands(self):
        with tempfile.NamedTemporaryFile("w") as no_vectors:
            print('{"version":1}', file=no_vectors, flush=True)
            for options in [[], [f"--vectors={no_vectors.name}"]]:
                status, output = conform(*WRONG, options=options)
                self.assertEqual(status, VIOLATED)
                self.assertLessEqual(int(re.search(r"after (\d+) command", output)[1]), 2, output)
                self.assertRegex(output, r"pool_size +\d +\d +<--")

    def test_what_an_adapter_lacks_is_skipped(self):
        status, output = conform(*ours_with_hello(lacks=["interrupts", "lifo"]), options=["--sequences=50"])
        self.assertEqual(status, PASSED, output)
        self.assertIn("1 skipped for lack of interrupts, 1 skipped for lack of lifo", output)
        self.assertIn("PASSED, leaving out: interrupts, lifo\n", output)

    def test_a_run_without_execute_and_shutdown_is_not_a_pass(self):
        requests = "execute finish throw expire resize set_core core_timeout remove prestart shutdown shutdown_now"
        lacks_all = "hello=" + json.dumps({"lacks": requests.split()})
        for (status, output), missing in [
            (conform(sys.executable, ONE_WORKER, lacks_all), "execute"),
            (conform(*ours_with_hello(lacks=["execute"]), options=["--sequences=20"]), "execute"),
            (conform(*ours_with_hello(lacks=["shutdown"]), options=["--sequences=20"]), "shutdown"),
            (conform_to_executes(0), "execute"),
            (conform_to_executes(3), "shutdown"),
        ]:
            self.assertEqual((status, f"no such {missing}." in output), (UNFINISHED, True), output)

    def test_a_difference_is_printed_before_it_is_shrunk_and_the_shrinking_is_bounded(self):
        status, output = conform_to_executes(100, "wrong_from=100")
        self.assertEqual(status, VIOLATED)
        self.assertIn('at command 100 of "long": queued 100, not 99\nShrinking stopped early: it reached its', output)

    def test_a_declared_deviation_must_show(self):
        status, output = conform(*ours_with_hello(deviations=[2]))
        self.assertEqual((status, "agrees with the model, but declares deviation 2" in output), (VIOLATED, True))

    def test_misbehaviour_gets_a_clear_message_in_bounded_time(self):
        for script, expected_status, message in [
            ("exit 7", BAD_INPUT, "at hello: the adapter exited with status 7"),
            ("""echo '{"version":9}'; cat""", BAD_INPUT, "unknown version 9"),
            ("""echo '{"version":1,"lacks":["wings"]}'; cat""", BAD_INPUT, 'not "wings"'),
            (HELLO + "read never", VIOLATED, "did not reply within 2 s"),
            (HELLO + "yes ''", VIOLATED, "did not reply within 2 s"),
            (HELLO + "kill -9 $$", VIOLATED, "was killed by signal 9"),
            (HELLO + "echo rubbish; cat", VIOLATED, "not valid JSON"),
            (HELLO + "echo {}; cat", VIOLATED, 'the reply needs "answer"'),
            (HELLO + "cat /dev/zero", VIOLATED, "longer than the limit"),
        ]:
            status, output = conform("sh", "-c", script, options=["--timeout=2"])
            self.assertEqual(status, expected_status, output)
            self.assertIn(message, output)
        self.assertIn("cannot start no-such-adapter", conform("no-such-adapter")[1])


class KeepGoing(unittest.TestCase):
    FEW = ("--sequences=30",)
    TWO_FAULTS = ours_changed("""r["largest"] += q["op"] == "new"; r["drained"].reverse()""")
    NAMES = ("new: largest higher", "shutdown_now: drained differs")

    def accepting(self, names, adapter=TWO_FAULTS):
        with tempfile.NamedTemporaryFile("w") as file:
            print("// Ours\n", json.dumps({"version": 1, "accept": names}), file=file, flush=True)
            return conform(*adapter, options=[*self.FEW, f"--accept={file.name}"])

    def test_lists_each_difference_once_even_behind_one_that_every_sequence_begins_with(self):
        status, output = conform(*self.TWO_FAULTS, options=[*self.FEW, "--keep-going"])
        names = re.findall(r'^Difference "(.*)"', output, re.MULTILINE)
        self.assertEqual((status, len(names)), (VIOLATED, len(set(names))))
        self.assertLessEqual(set(self.NAMES), set(names))
        self.assertIn('"shutdown_now: drained differs", first in "shutdown_now interrupts and drains"', output)

    def test_follows_a_pool_that_has_gone_its_own_way(self):
        output = conform(*WRONG, options=[*self.FEW, "--keep-going"])[1]
        self.assertIn('FAILED: 3 distinct differences\n  "execute (enqueue): pool_size higher"', output)
        self.assertIn('\n  "execute (hand off): pool_size higher"', output)
        self.assertIn('\n  "execute (enqueue for an idle worker): pool_size higher"', output)
        self.assertNotIn("cut short", output)

    def test_only_the_named_differences_are_accepted(self):
        adapter = ours_changed('r["drained"].reverse()')
        status, output = self.accepting(self.NAMES, adapter)
        self.assertEqual(status, PASSED, output)
        self.assertIn('never seen: "new: largest higher"\nPASSED, leaving out: 1 accepted difference\n', output)
        self.assertEqual(self.accepting(self.NAMES[:1], adapter)[0], VIOLATED)
        self.assertEqual(self.accepting([7], adapter)[0], BAD_INPUT)

    def test_an_adapter_may_lack_a_figure(self):
        status, output = conform(*ours_changed('del r["largest"]', lacks=["largest"]), options=self.FEW)
        self.assertEqual((status, "PASSED, leaving out: the figure largest\n" in output), (PASSED, True), output)
        self.assertEqual(conform(*ours_with_hello(lacks=["running"]))[0], BAD_INPUT)


class Vectors(unittest.TestCase):
    def test_are_current(self):
        self.assertEqual(
            audit("vectors"), (PASSED, VECTORS.read_text()), "./bazelw run //:audit -- vectors > spec/vectors.jsonl"
        )

    def conform_to(self, text):
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(text.encode("utf-8-sig"))
            return conform(OURS, options=["--sequences=0", f"--vectors={file.name}"])

    def test_read_the_same_however_they_are_saved(self):
        lines = [json.dumps(json.loads(line), sort_keys=True) for line in VECTORS.read_text().splitlines() if line]
        self.assertEqual(self.conform_to("\r\n".join(lines)), self.conform_to(VECTORS.read_text()))

    def test_that_contradict_the_model_are_refused(self):
        status, output = self.conform_to(VECTORS.read_text().replace('"pool_size":1', '"pool_size":5', 1))
        self.assertEqual((status, "line 4: the model disagrees" in output), (BAD_INPUT, True))


if __name__ == "__main__":
    unittest.main()
