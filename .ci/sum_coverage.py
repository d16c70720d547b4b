"""Reads gcov's JSON. A line of src/ is covered if any test ran it, in any instantiation."""

import json
import re
import sys
from collections import Counter

LEAST_PERCENT = 95

runs: Counter[tuple[str, int]] = Counter()
for report in sys.stdin:
    for file in json.loads(report)["files"]:
        if name := re.search(r"(?:^src|_virtual_includes/\w+)/(tpe/.*)", file["file"]):
            for line in file["lines"]:
                runs[name[1], line["line_number"]] += line["count"]

missed = sorted(place for place, count in runs.items() if count == 0)
for path, number in missed:
    print(f"not run: src/{path}:{number}")
percent = 100 * (1 - len(missed) / len(runs))
print(f"{percent:.1f}% of the {len(runs)} lines of src/")
sys.exit(percent < LEAST_PERCENT)
