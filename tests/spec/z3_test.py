"""The proofs, their broken twins, and their tie to the model."""

import subprocess
import unittest
from pathlib import Path

from tests.support.edit import replace_once

POOL = Path("spec/pool.smt2").read_text()
POOL_PROOF = POOL + Path("spec/pool_proof.smt2").read_text()
CTL_PROOF = Path("spec/ctl_proof.smt2").read_text()

# A slip, and a word from a claim that it must break.
POOL_TWINS = [
    ("(pool RUNNING 0 0", "(pool RUNNING 1 0", "at the start"),
    ("(and (< (state p) STOP) (< (count p) CAPACITY)", "(and (< (count p) CAPACITY)", "no_worker_after_stop"),
    ("(< (count p) CAPACITY) (moves", "(moves", "ctl_packing"),
    ("(< (state p) STOP) (> (reserved p) 0)", "(> (reserved p) 0)", "no_worker_after_stop"),
    ("(and (> (reserved p) 0) (moves p q ONE_LESS", "(and (moves p q ONE_LESS", "every step"),
    ("(moves p q ONE_LESS ONE_LESS", "(moves p q 0 ONE_LESS", "count_matches_workers"),
    ("(< (state p) target)", "true", "state_never_falls"),
    ("(= (count p) 0) (writes", "(writes", "terminates_at_zero_workers"),
    ("(< (state p) TIDYING) (= (count p) 0)", "(= (count p) 0)", "terminated_once"),
    ("(> (tidiers p) 0)", "true", "terminates_at_zero_workers"),
    ("(step initial p1)", "false", "possible"),
]
CTL_TWINS = [
    ("(bvashr ctl", "(bvlshr ctl", "come back out"),
    ("(bvsge ctl", "(bvuge ctl", "orders the states"),
    ("(bvslt ctl #x00000000)", "(bvsle ctl #x00000000)", "negative"),
    ("(assert (bvult count CAPACITY))", "", "adding one"),
    ("(assert (bvugt count #x00000000))", "", "subtracting one"),
    ("(bvule count CAPACITY)", "(bvult count CAPACITY)", "possible"),
]


def z3(text):
    run = subprocess.run(["z3", "-in", "-T:60"], input=text, capture_output=True, text=True)
    if run.returncode != 0:
        raise RuntimeError(run.stdout + run.stderr)
    return run.stdout.splitlines()


def claims(proof):
    """Each claim, and whether it holds. An unknown or a time-out is an error."""
    lines = z3(proof)
    assert len(lines) == 2 * proof.count("(check-sat)") and set(lines[1::2]) <= {"sat", "unsat"}, lines
    return {
        claim: answer == ("unsat" if claim.startswith("theorem") else "sat")
        for claim, answer in zip(lines[::2], lines[1::2], strict=True)
    }


def broken(proof):
    return {claim for claim, holds in claims(proof).items() if not holds}


def steps_outside(relation, steps):
    """A step is a ground term, which Z3 has only to evaluate."""
    answers = z3(relation + "".join(f"(push)(assert {step})(check-sat)(pop)\n" for step in steps))
    return [step for step, answer in zip(steps, answers, strict=True) if answer != "sat"]


class Z3(unittest.TestCase):
    def test_every_claim_holds(self):
        self.assertEqual(broken(POOL_PROOF) | broken(CTL_PROOF), set())

    def test_every_claim_is_broken_by_a_twin(self):
        for proof, twins in [(POOL_PROOF, POOL_TWINS), (CTL_PROOF, CTL_TWINS)]:
            unbroken = set(claims(proof))
            for old, new, word in twins:
                refused = broken(replace_once(proof, old, new))
                self.assertIn(word, " ".join(refused), old)
                unbroken -= refused
            self.assertEqual(unbroken, set())

    def test_each_step_of_audited_runs_is_a_step_of_the_relation(self):
        steps = subprocess.run(
            ["tests/spec/sample_steps"], capture_output=True, text=True, check=True
        ).stdout.splitlines()
        print(len(steps), "distinct steps")
        relations = {step.split()[0][1:] for step in steps}
        self.assertEqual(
            relations - {"stutter"}, {c.split()[1] for c in claims(POOL_PROOF) if c.startswith("possible")}
        )
        self.assertEqual(steps_outside(POOL, steps), [])
        self.assertEqual(steps_outside(POOL, ["(step " + step.split(" ", 1)[1] for step in steps]), [])

        too_strict = replace_once(
            POOL, "(< (state p) STOP) (> (reserved p) 0)", "(= (state p) RUNNING) (> (reserved p) 0)"
        )
        self.assertNotEqual(steps_outside(too_strict, steps), [])


if __name__ == "__main__":
    unittest.main()
