"""The audit, as it runs by default, passes and reaches all of the model."""

import json
import unittest

from tests.support.audit import PASSED, audit


class DefaultAudit(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.status, cls.output = audit("--json")
        cls.report, _ = json.JSONDecoder().raw_decode(cls.output)

    def test_it_passes(self):
        self.assertEqual((self.status, self.report["result"]), (PASSED, "passed"), "see ./bazelw run //:audit")

    def test_every_scenario_is_searched_to_the_end(self):
        searched = [scenario["name"] for scenario in self.report["scenarios"] if scenario["finished"]]
        self.assertEqual(searched, [line.split()[0] for line in audit("scenarios")[1].splitlines()])

    def test_generated_programs_reach_all_of_the_model(self):
        def unreached(table):
            return {name for name, counts in self.report[table].items() if counts["generated"] == 0}

        self.assertEqual(unreached("properties"), {"no_deadlock", "fates_are_allowed"})
        # The simulator has no clock, so tests/check/server_test.cc covers expiry.
        self.assertEqual(unreached("events"), {"expire"})

    def test_the_figures_are_compared_at_rest(self):
        self.assertEqual(self.report["at_rest"]["result"], "passed")
        self.assertGreater(self.report["at_rest"]["tested"]["commands"], 10_000)

    def test_the_programs_of_futures_test_every_property(self):
        found = self.report["compositions"]
        self.assertEqual(found["result"], "passed", found["account"])
        self.assertGreater(min(found["tested"].values()), 20, found["tested"])


if __name__ == "__main__":
    unittest.main()
