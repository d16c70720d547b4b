"""`conform --races` with its defaults, on the worked port and on each of its slips. It prints what each search cost."""

import os
import re
import sys
import unittest

from docs.examples.port.slips import SLIPS
from tests.support.audit import PASSED, UNFINISHED, VIOLATED, audit


def search(*arguments):
    before = os.times()
    status, output = audit(
        "conform", "--races", "--", sys.executable, "-EB", "docs/examples/port/adapter.py", *arguments
    )
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    print(f"{seconds:6.1f} CPU s", *arguments, *re.findall("^(?:Schedule|PASSED).*", output, re.MULTILINE), flush=True)
    return status, output


class Sweep(unittest.TestCase):
    def test_every_slip_is_caught(self):
        for slip in SLIPS:
            with self.subTest(slip):
                status, output = search("--slip", slip)
                is_hidden = slip == "no_point_before_sizes"
                expected, message = (UNFINISHED, "the sizes lack a point") if is_hidden else (VIOLATED, "\nVIOLATED ")
                self.assertEqual((status, message in output), (expected, True), output)

    def test_the_port_passes(self):
        status, output = search()
        self.assertEqual(status, PASSED, output)


if __name__ == "__main__":
    unittest.main()
