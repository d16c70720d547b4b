import http.client
import os
import random
import re
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

CHECKSUM = "docs/examples/checksum"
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


class Server(unittest.TestCase):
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
            while figures(ask("/metrics").getresponse().read().decode())["refused_tasks_total"] != "8":
                pass
            server.send_signal(signal.SIGINT)
            answers = [client.getresponse().read().decode() for client in clients]
            last = figures(server.stderr.read())
        self.assertCountEqual(answers, ["too busy"] * 8 + ["interrupted"] * 4 + ["shutting down"] * 4)
        self.assertEqual(
            (last["completed_tasks_total"], last["task_run_seconds_count"], server.returncode), ("4", "4", 0)
        )


if __name__ == "__main__":
    unittest.main()
