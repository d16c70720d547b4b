"""Whole C++ programs on other people's libraries: GoogleTest, Asio and spdlog."""

import re
import unittest

from tests.check.whole.running import BAD_OPTIONS, FAILED, NO_VERDICT, PASSED, run


def summary_of(result):
    lines = result.stderr[result.stderr.rindex(" tests passed\n") :]
    return {test: verdict for verdict, test in re.findall(r"^  (\S+(?: \S+)?) +(\S+)$", lines, re.MULTILINE)}


class LibrariesTest(unittest.TestCase):
    def check(self, result, status, words=""):
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertIn(words, result.stderr)
        return result

    def test_each_test_has_its_own_verdict(self):
        expected = {
            "Singleton.ByStatic": "passed",
            "Singleton.ByOnceFlag": "passed",
            "Singleton.ByOneCheck": "FAILED",
            "Static.IsDestroyedUnderAThread": "FAILED",
            "Other.IsSkipped": "skipped",
            "Other.Forks": "UNSUPPORTED",
            "Steps/Counts.AtRandom/0": "passed",
            "Steps/Counts.AtRandom/1": "passed",
        }
        self.assertEqual(summary_of(self.check(run("suite --gtest_filter=-*Large"), FAILED)), expected)

    def test_one_that_is_cut_off_hides_no_other(self):
        result = self.check(run("suite --gtest_filter=*Large:*/0", "time_limit=3"), NO_VERDICT)
        self.assertEqual(summary_of(result), {"Other.IsTooLarge": "CUT OFF", "Steps/Counts.AtRandom/0": "passed"})

    def test_a_failed_expectation_comes_with_a_schedule_that_replays(self):
        found = self.check(run("suite --gtest_filter=*OneCheck"), FAILED, "1 preemption")
        self.assertIn("Which is: 2", found.stdout)
        options = re.search(r"replay=\S+", found.stderr)[0]
        self.assertEqual(self.check(run("suite --gtest_filter=*OneCheck", options), FAILED).stderr, found.stderr)
        self.check(run("suite", options), BAD_OPTIONS, "--gtest_filter")

    def test_listing_and_sharding_work_and_no_test_is_no_pass(self):
        self.assertIn("Singleton.\n  ByStatic\n", self.check(run("suite --gtest_list_tests"), PASSED).stdout)
        shard = run("suite --gtest_filter=Singleton.*:*/0", GTEST_SHARD_INDEX="1", GTEST_TOTAL_SHARDS="2")
        self.assertEqual(
            list(summary_of(self.check(shard, PASSED))), ["Singleton.ByOnceFlag", "Steps/Counts.AtRandom/0"]
        )
        self.check(run("suite --gtest_filter=Nothing"), NO_VERDICT, "no test")

    def test_the_checkers_own_streams_do_not_change_a_schedule(self):
        found = self.check(run("plain formats"), FAILED, "status 1")
        options = re.search(r"replay=\S+", found.stderr)[0]
        self.assertEqual(self.check(run("plain formats", options), FAILED).stderr, found.stderr)

    def test_prebuilt_code_may_lock_only_before_there_is_a_second_thread(self):
        self.check(run("plain locks_unseen_alone"), PASSED)
        self.check(run("plain locks_unseen"), NO_VERDICT, "without the instrumentation")

    def test_a_listing_that_never_ends_is_no_verdict(self):
        self.check(run("suite", "time_limit=1", HANGS_AT_START="1"), NO_VERDICT, "list its tests")

    def test_an_echo_server_is_closed_during_a_request(self):
        self.check(run("echo", "preemptions=1"), PASSED)
        self.check(run("echo faulty"), FAILED, "data_race")

    def test_a_logger_is_shut_down_while_it_is_written_to(self):
        self.check(run("logger"), PASSED)
        self.check(run("logger faulty"), FAILED, "spdlog::shutdown")


if __name__ == "__main__":
    unittest.main()
