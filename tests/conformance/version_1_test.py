"""The files in version_1/ were written by release 1.0.0. They must keep working, so they are never written afresh."""

import json
import sys
import tempfile
import unittest
from pathlib import Path

from tests.support.audit import PASSED, audit

SAMPLES = Path("tests/conformance/version_1")
OURS = "tests/conformance/tpe_adapter"

# An adapter that gives the recorded replies, for as long as it gets the recorded requests.
PLAYBACK = """
import json, sys
for line, exchange in zip(sys.stdin, map(json.loads, open(sys.argv[1]))):
    assert json.loads(line) == exchange["request"], line
    print(json.dumps(exchange["reply"]), flush=True)
"""


class Version1(unittest.TestCase):
    def assert_passes(self, *arguments):
        status, output = audit(*map(str, arguments))
        self.assertEqual(status, PASSED, output)
        return output

    def test_a_scenario(self):
        self.assert_passes("explore", "--preemptions=0", SAMPLES / "scenario.json")

    def test_a_trace(self):
        self.assert_passes("check-trace", SAMPLES / "trace.jsonl")

    def test_the_vectors(self):
        output = self.assert_passes("conform", "--sequences=0", "--vectors", SAMPLES / "vectors.jsonl", "--", OURS)
        self.assertIn("vectors: 20 agree", output)

    def test_an_adapter_gets_the_same_requests_and_its_replies_are_understood(self):
        header, *cases = (SAMPLES / "vectors.jsonl").read_text().split("\n\n")
        recorded = ("core, then the queue", "shutdown runs what", "shutdown_now interrupts")
        with tempfile.NamedTemporaryFile("w") as vectors:
            print(header, *(case for case in cases if any(name in case for name in recorded)), sep="\n", file=vectors)
            vectors.flush()
            playback = [sys.executable, "-c", PLAYBACK, SAMPLES / "protocol.jsonl"]
            output = self.assert_passes("conform", "--sequences=0", "--vectors", vectors.name, "--", *playback)
        self.assertIn("vectors: 3 agree", output)

    def assert_has_all_of(self, old, new, path):
        self.assertIs(type(new), type(old), path)
        if isinstance(old, dict):
            for key, value in old.items():
                self.assertIn(key, new, path)
                self.assert_has_all_of(value, new[key], f"{path}.{key}")
        if isinstance(old, list) and old:
            self.assert_has_all_of(old[0], new[0], path + "[0]")

    def test_the_json_report_still_has_every_member_with_its_type(self):
        old = json.loads((SAMPLES / "report.json").read_text())
        output = self.assert_passes("explore", "--json", "--preemptions=1", "core_zero_vs_shutdown")
        new = json.JSONDecoder().raw_decode(output)[0]
        self.assert_has_all_of(old, new, "report")
        self.assertEqual((new["version"], new["result"]), (1, "passed"))
        self.assertEqual(new["scenarios"][0]["outcomes"], old["scenarios"][0]["outcomes"])


if __name__ == "__main__":
    unittest.main()
