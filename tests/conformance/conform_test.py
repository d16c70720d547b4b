"""`conform` against our adapter, the JDK's, a wrong one, and ones that misbehave."""

import json
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.support.audit import BAD_INPUT, PASSED, VIOLATED, audit

HERE = "tests/conformance/"
OURS = HERE + "tpe_adapter"
VECTORS = Path("spec/vectors.jsonl")
HELLO = """read request; echo '{"version":1}'; read request; """


def conform(*command, options=()):
    return audit("conform", *options, "--", *command)


def ours_with_hello(**hello):
    return ["sh", "-c", f"read request; echo '{json.dumps({'version': 1} | hello)}'; exec {OURS}"]


class Adapters(unittest.TestCase):
    def test_ours_agrees_everywhere(self):
        status, output = conform(OURS, options=["--sequences=500", f"--vectors={VECTORS}"])
        self.assertEqual(status, PASSED, output)
        self.assertRegex(output, r"vectors: \d+ agree\ngenerated sequences \(seed 1\): 500 agree\n")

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
                status, output = conform(HERE + "wrong_adapter", options=options)
                self.assertEqual(status, VIOLATED)
                self.assertLessEqual(int(re.search(r"after (\d+) command", output)[1]), 2, output)
                self.assertRegex(output, r"pool_size +\d +\d +<--")

    def test_what_an_adapter_lacks_is_skipped(self):
        status, output = conform(*ours_with_hello(lacks=["interrupts", "lifo"]), options=["--sequences=50"])
        self.assertEqual(status, PASSED, output)
        self.assertIn("1 skipped for lack of interrupts, 1 skipped for lack of lifo", output)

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
