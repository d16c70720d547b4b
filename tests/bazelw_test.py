"""bazelw, on a system that it cannot install anything on."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path


class Elsewhere(unittest.TestCase):
    def test_it_names_what_is_missing_and_installs_nothing(self):
        with tempfile.TemporaryDirectory() as root:
            Path(root, "os-release").write_text('ID=ubuntu\nVERSION_ID="24.04"\n')
            for name, body in {"dpkg-query": "exit 1", "apt-get": f"touch {root}/called", "sudo": "exit 1"}.items():
                Path(root, name).write_text(f"#!/bin/sh\n{body}\n")
                Path(root, name).chmod(0o755)
            environment = {"PATH": f"{root}:{os.environ['PATH']}", "HOME": root, "TPE_OS_RELEASE": f"{root}/os-release"}
            run = subprocess.run(["./bazelw", "test"], env=environment, capture_output=True, text=True, check=False)
            self.assertFalse(Path(root, "called").exists())
        self.assertEqual(run.returncode, 1)
        for words in ["not Debian 12", "librapidcheck-dev", "debian:12 container", "docs/use/install.md"]:
            self.assertIn(words, run.stderr)


if __name__ == "__main__":
    unittest.main()
