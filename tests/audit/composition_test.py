"""The generated programs for futures, timers and coroutines, as the audit runs and reports them."""

import shutil
import tempfile
import unittest
from pathlib import Path

from tests.support.audit import AUDIT, BAD_INPUT, PASSED, UNFINISHED, VIOLATED, audit

PLAYER = "src/composition/composition"
LITTLE_ELSE = ["--interleavings=2000", "--pct-programs=3", "--no-search", "--sequences=0"]


def audit_beside(player_script):
    """A copy of the audit, with that in place of the player."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "audit", "audit")
        copy.parent.mkdir()
        shutil.copy(AUDIT, copy)
        if player_script:
            player = Path(folder, "composition", "composition")
            player.parent.mkdir()
            player.write_text("#!/bin/sh\n" + player_script)
            player.chmod(0o755)
        return audit(*LITTLE_ELSE, binary=str(copy))


class Compositions(unittest.TestCase):
    def test_too_few_programs_are_no_pass(self):
        self.assertEqual(audit("search", "1", "1", binary=PLAYER)[0], UNFINISHED)

    def test_a_failure_is_the_audits_failure(self):
        status, output = audit_beside("echo tested anything 1; echo FAILED: as planted; exit 1")
        self.assertEqual((status, "FAILED: as planted" in output, "PASSED" in output), (VIOLATED, True, False))

    def test_a_player_that_is_missing_or_crashes_is_no_pass(self):
        for script in [None, "echo tested anything 1; kill -KILL $$"]:
            status, output = audit_beside(script)
            self.assertEqual((status, "futures have no verdict" in output), (UNFINISHED, True))

    def test_a_program_replays_and_a_mistyped_one_is_refused(self):
        status, output = audit("replay", "0000000000.0000010000", "-", binary=PLAYER)
        self.assertEqual((status, "#0 = submit: throws" in output), (PASSED, True), output)
        self.assertEqual(audit("replay", "00.zz", "-", binary=PLAYER)[0], BAD_INPUT)


if __name__ == "__main__":
    unittest.main()
