"""A whole C program: its verdicts, what each run starts with, and TPE_CHECK_OPTIONS."""

import os
import subprocess
import tempfile
import unittest

from tests.check.whole.running import BAD_OPTIONS, FAILED, NO_VERDICT, PASSED, path_of, run

FAULTS = {
    "counter": "the program exits with status 7",
    "outlives_main": "use_after_free",
    "main_exits_thread": "deadlock",
    "thread_exits": "the program exits with status 5",
    "self_pipe": "main is blocked in poll",
    "signal_to_self_pipe": "SIGTERM",
    "broken_pipe": "SIGPIPE",
    "c_threads": "data_race",
}


class ProcessTest(unittest.TestCase):
    def check(self, result, status, words=""):
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertIn(words, result.stderr)
        return result

    def test_each_fault_is_found_and_replays_and_its_twin_passes(self):
        for case, words in FAULTS.items():
            for options in ("", "preemptions=unbounded"):
                with self.subTest(case=case, options=options):
                    self.check(run(f"process {case}", options), PASSED, "PASSED")
                    found = self.check(run(f"process {case} it's;faulty", options), FAILED, words)
                    command = found.stderr.splitlines()[-1]
                    again = subprocess.run(command, shell=True, input="", capture_output=True, text=True, check=False)
                    self.assertEqual(self.check(again, FAILED).stderr, found.stderr)

    def test_output_is_that_of_the_failure_or_else_of_the_first_run(self):
        self.assertEqual(run("process counter").stdout, "counted 3\n")
        self.assertEqual(run("process counter faulty").stdout, "counted 2\n")

    def test_a_process_ends_in_the_usual_order(self):
        self.assertEqual(run("process outlives_main").stdout, "goodbye after 0\nthe last word\n")
        self.assertEqual(run("process main_exits_thread").stdout, "goodbye after 2\n")

    def test_nothing_is_left_for_the_next_run(self):
        self.check(run("process fresh"), PASSED, "20 schedules")

    def test_blocked_signals_wait(self):
        self.check(run("process blocked_signals"), PASSED)
        self.check(run("process blocked_signals faulty"), NO_VERDICT, "signalfd")

    def test_chance_follows_the_seed(self):
        first = self.check(run("process chance"), PASSED).stdout
        numbers = [result.split()[:11] for result in (first, run("process chance").stdout)]
        self.assertEqual(*numbers)
        other = self.check(run("process chance", "seed=2"), PASSED).stdout.split()[:11]
        self.assertEqual([index for index in range(11) if other[index] == numbers[0][index]], [8], "only the time")

    def test_every_run_reads_the_same_input(self):
        self.check(run("process input", given="12 three\n"), PASSED)
        with tempfile.TemporaryFile() as file:
            file.write(b"..12 three")
            file.seek(2)
            file.flush()
            self.check(
                subprocess.run([path_of("process"), "input"], stdin=file, capture_output=True, text=True, check=False),
                PASSED,
            )

    def test_input_that_never_ends_matters_only_if_it_is_read(self):
        ends = os.pipe()
        for case, status, words in (("counter", PASSED, "PASSED"), ("input", NO_VERDICT, "outside world")):
            options = os.environ | {"TPE_CHECK_OPTIONS": "time_limit=2" if case == "input" else ""}
            command = [path_of("process"), case]
            self.check(
                subprocess.run(command, stdin=ends[0], env=options, capture_output=True, text=True, check=False),
                status,
                words,
            )

    def test_a_search_that_is_too_large_goes_on_at_random_and_is_no_pass(self):
        result = self.check(run("process large", "time_limit=2"), NO_VERDICT, "no pass")
        self.assertRegex(result.stderr, r"and then [1-9]\d* random ones? followed")

    def test_a_run_that_is_only_long_is_no_livelock(self):
        self.check(run("process long_run"), PASSED, "no end of line\ntpe::check: PASSED")
        self.check(run("process long_run", "step_limit=4000"), NO_VERDICT, "TPE_CHECK_OPTIONS=step_limit=")
        self.check(run("process long_run faulty", "step_limit=4000"), FAILED, "livelock")

    def test_a_race_names_its_variable_and_its_functions(self):
        report = self.check(run("process c_threads faulty"), FAILED, "suppressions=race:").stderr
        self.assertIn("The variable is is_ready.", report)
        self.assertRegex(report, r"writes it at process.c:\d+, in announce")

    def test_options_are_read_as_people_write_them(self):
        for options in (
            "preemptions=0",
            " preemptions=0:\r\n",
            "seed=3,preemptions='0' reduce=false",
            "suppressions=race:a::b:preemptions=0",
        ):
            self.check(run("process counter faulty", options), PASSED, "at most 0 preemptions")

    def test_bad_options_are_refused_by_name(self):
        for options, words in {
            "preemption=1": 'no option "preemption"',
            "preemptions=two": '"two" is no value for preemptions',
            "preemptions=-1": "must not be negative",
            "preemptions=99999999999": "no value",
            "time_limit=nan": "no value",
            "reduce": "reduce",
            "replay=1": "a schedule looks like",
            "suppressions=/no/such/file": "cannot read",
            "suppressions=rice:a": "rice",
        }.items():
            self.assertEqual(self.check(run("process counter", options), BAD_OPTIONS, words).stdout, "")


if __name__ == "__main__":
    unittest.main()
