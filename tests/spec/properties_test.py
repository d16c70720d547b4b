"""spec/properties.md names exactly the checks that exist."""

import json
import re
import subprocess
import unittest
from pathlib import Path

from spec.proof.prove import PROOFS


def text_of(*patterns):
    return "".join(path.read_text() for pattern in patterns for path in Path().glob(pattern))


def listed():
    rows = re.findall(r"^\| `(\w+)` \|.+\|.+\| (.+) \|$", text_of("spec/properties.md"), re.MULTILINE)
    return {name: set(checks.split(", ")) for name, checks in rows}


def checked():
    report = subprocess.run(["src/audit/audit", "explore", "--json", "late_offer"], capture_output=True, check=True)
    audited = set(json.loads(report.stdout)["properties"])

    def required_in(*patterns):
        return audited & set(re.findall(r'(\w+),\s*"', text_of(*patterns)))

    names_by_check = {
        "model": required_in("model/step.cc", "model/obligations.cc"),
        "harness": required_in("src/judge/*.cc", "src/scenario/*.cc", "src/scenario/*.h"),
        "Spin": set(re.findall(r"check\((\w+),", text_of("spec/*.pml"))) - {"property", "enough_slots"},
        "tpe::check": set(re.findall(r"^PROGRAM\((\w+),", text_of("tests/check/compose/*.cc"), re.MULTILINE)),
        "generated": set(re.findall(r'(\w+),\s*"', text_of("model/composition/judge.cc"))),
        "proof": {name.split(":")[0] for proof in PROOFS for name in proof.theorem_names()}
        | set(re.findall(r'"theorem (\w+):', text_of("spec/proof/*.smt2"))),
    }
    names = audited.union(*names_by_check.values())
    return {name: {check for check, found in names_by_check.items() if name in found} for name in names}


class Properties(unittest.TestCase):
    maxDiff = None

    def test_every_name_has_its_checks_and_every_check_has_its_name(self):
        self.assertEqual(listed(), checked())


if __name__ == "__main__":
    unittest.main()
