import http.client
import os
import random
import re
import select
import signal
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CHECKSUM = "docs/examples/checksum"
LINE_COUNT = "docs/examples/line_count"
SERVER = "docs/examples/request_server"


def run(*command, text=""):
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


class Checksum(unittest.TestCase):
    def test_agrees_with_cksum_on_more_files_than_the_queue_holds(self):
        dice = random.Random(1)
        with tempfile.TemporaryDirectory() as root:
            files = [Path(root, f"d {i % 7}", f"é{i}") for i in range(600)]
            for i, file in enumerate(files):
                file.parent.mkdir(exist_ok=True)
                file.write_bytes(dice.randbytes([0, 1, 255, 256, 65536, 70000][i % 6]))
            Path(root, "loop").symlink_to(root)
            os.mkfifo(Path(root, "pipe"))
            ours = run(CHECKSUM, root)
            self.assertEqual(ours.returncode, 0)
            self.assertCountEqual(ours.stdout.splitlines(), run("cksum", *files).stdout.splitlines())

    def test_names_a_directory_that_it_cannot_read(self):
        result = run(CHECKSUM, "no-such-place")
        self.assertEqual(
            (result.returncode, result.stderr), (1, "checksum: no-such-place: No such file or directory\n")
        )


class LineCount(unittest.TestCase):
    def test_counts_every_file_or_stops_at_an_error(self):
        with tempfile.TemporaryDirectory() as root:
            files = {Path(root, str(i % 7), str(i)): i % 5 for i in range(1000)}
            for file, lines in files.items():
                file.parent.mkdir(exist_ok=True)
                file.write_text("line\n" * lines)
            whole = run(LINE_COUNT, root)
            for file in files:
                file.with_suffix(".broken").symlink_to("nowhere")
            stopped = run(LINE_COUNT, root)
        self.assertCountEqual(whole.stdout.splitlines(), [f"{lines} {file}" for file, lines in files.items()])
        self.assertEqual((whole.returncode, stopped.returncode), (0, 1))
        self.assertRegex(stopped.stderr, r"line_count: .*broken: No such file or directory")
        self.assertLess(len(stopped.stdout.splitlines()), 500)


def answers_to(*requests):
    return [line.split(": ", 1)[1] for line in sorted(run(SERVER, text="\n".join(requests)).stdout.splitlines())]


class Server(unittest.TestCase):
    def test_a_page_retries_and_fails_fast_and_keeps_its_deadline(self):
        self.assertEqual(answers_to("page 1 99999 3"), ["200 visit 1, 3 from call 2"])
        self.assertEqual(answers_to("page 1 99999 99998 13"), ["502 the backend has failed"])
        self.assertEqual(answers_to("page 1 10 99998"), ["504 too slow"])
        self.assertEqual([answer[:3] for answer in answers_to("page 1 10", "page 1 10 -1", "work 1 x")], ["400"] * 3)

    def test_sessions_share_a_load_and_each_keeps_its_order(self):
        self.assertEqual(
            answers_to("page 1 99999 1000", "page 2 99999 1000", "page 1 99999 0"),
            ["200 visit 1, 1000 from call 1"] * 2 + ["200 visit 2, 0 from call 2"],
        )

    def test_under_overload_and_through_ctrl_c_a_page_is_refused_or_served_in_its_order(self):
        with subprocess.Popen([SERVER, "0"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
            port = int(server.stdout.readline().rsplit(":", 1)[1])

            def visit(session):
                connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
                self.addCleanup(connection.close)
                answers = []
                while not answers or answers[-1] != "shutting down":
                    try:
                        connection.request("GET", f"/page/{session}/99999/0/1/2/3/4/5/6/7/8/9/10/11/12")
                    except ConnectionRefusedError:
                        answers.append("shutting down")
                        break
                    answers.append(connection.getresponse().read().decode().split(",")[0])
                    if answers[-1] == "visit 5":
                        server.send_signal(signal.SIGINT)
                return [answer for answer in answers[:-1] if answer != "too busy"], answers.count("too busy")

            with ThreadPoolExecutor(24) as clients:
                sessions = list(clients.map(visit, range(24)))
            server.communicate()
        for served, _ in sessions:
            self.assertEqual(served, [f"visit {i + 1}" for i in range(len(served))])
        self.assertGreater(sum(refused for _, refused in sessions), 0)
        self.assertEqual(server.returncode, 0)

    def test_answers_every_request_before_it_leaves(self):
        result = run(SERVER, text="work 1\r\n\nresize 3 2\nresize 3 3\ndance\n")
        self.assertEqual(
            [line[:6] for line in sorted(result.stdout.splitlines())], ["1: 200", "2: 400", "3: 200", "4: 400"]
        )

    def test_sheds_load_and_answers_the_rest_on_ctrl_c(self):
        with subprocess.Popen([SERVER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
            server.stdin.write("work 9999999\n" * 9)
            server.stdin.flush()
            self.assertEqual(server.stdout.readline(), "9: 503 too busy\n")
            server.send_signal(signal.SIGINT)
            answers = [line.split(": ")[1] for line in server.stdout.read().splitlines()]
        self.assertCountEqual(answers, ["503 interrupted"] * 4 + ["503 shutting down"] * 4)
        self.assertEqual(server.returncode, 0)

    def test_over_http_at_twice_its_capacity_the_counts_add_up_through_a_shutdown(self):
        with subprocess.Popen([SERVER, "0"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
            port = int(server.stdout.readline().rsplit(":", 1)[1])

            def ask(path):
                connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
                self.addCleanup(connection.close)
                connection.request("GET", path)
                return connection

            def figures(page):
                return dict(re.findall(r'^tpe_(\w+){pool="requests"} (.*)', page, re.MULTILINE))

            clients = [ask("/work/9999999") for _ in range(16)]
            while len(select.select([client.sock for client in clients], [], [])[0]) < 8:
                pass
            self.assertEqual(figures(ask("/metrics").getresponse().read().decode())["refused_tasks_total"], "0")
            server.send_signal(signal.SIGINT)
            answers = [client.getresponse().read().decode() for client in clients]
            last = figures(server.stderr.read())
        self.assertCountEqual(answers, ["too busy"] * 8 + ["interrupted"] * 4 + ["shutting down"] * 4)
        self.assertEqual(
            (last["completed_tasks_total"], last["task_run_seconds_count"], server.returncode), ("4", "4", 0)
        )


if __name__ == "__main__":
    unittest.main()
