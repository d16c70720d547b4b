"""Each folder of src/tpe/detail includes only those before it. Bazel's visibility does that for the rest of src."""

import re
import unittest
from pathlib import Path

FOLDERS = ["platform", "task", "sync", "queue", "future", "pool", "compose"]


class Layers(unittest.TestCase):
    def test_no_folder_of_the_library_includes_a_later_one(self):
        root = Path("src/tpe/detail")
        files = {path: path.relative_to(root).parts[0] for path in root.rglob("*") if path.is_file()}
        self.assertEqual(set(files.values()), set(FOLDERS))
        for path, own in files.items():
            for folder in re.findall(r'#include "tpe/detail/(\w+)/', path.read_text()):
                self.assertLessEqual(FOLDERS.index(folder), FOLDERS.index(own), f"{path} uses {folder}")


if __name__ == "__main__":
    unittest.main()
