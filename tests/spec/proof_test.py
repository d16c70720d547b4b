"""The proofs hold with both solvers, and are not vacuous. The log shows the run that breaks each twin."""

import dataclasses
import itertools
import re
import unittest
from pathlib import Path

from spec.proof import induction, ranking, solvers
from spec.proof.prove import PROOFS, prove
from spec.proof.solvers import SOLVERS
from tests.spec import runs
from tests.spec.proof_twins import LIVELOCKS, SUBMITS_IN_A_DRAIN, TWINS
from tests.support.edit import replace_once

MOST_OUTSIDE_STEPS = 6


def some_gaps(solver, proof, steps):
    """One gap is enough to refuse a proof, so this asks only about these steps, and stops early."""
    return induction.gaps_in_steps(solver, proof, steps) or induction.gaps_in_theorems(solver, proof)


class Theorems(unittest.TestCase):
    def test_every_theorem_is_proved(self):
        for proof in PROOFS:
            self.assertTrue(prove(proof))

    def test_every_step_is_named_after_a_function_of_the_library(self):
        sources = "".join(path.read_text() for path in Path("src/tpe/detail").rglob("*.cc"))
        named = {step.name.split(":")[0] for proof in PROOFS for step in proof.system.steps}
        self.assertEqual({function for function in named if not re.search(rf"\b{function}\(", sources)}, set())


class NotVacuous(unittest.TestCase):
    def test_every_step_can_occur(self):
        for proof in PROOFS:
            untaken = runs.steps_that_no_run_takes(proof.system, SUBMITS_IN_A_DRAIN)
            self.assertEqual([step.name for step in untaken], [])

    def test_a_step_that_cannot_occur_is_noticed(self):
        (twin,) = [twin for twin in TWINS if twin.name == "scout_forgets_earlier_offers"]
        self.assertIn(
            "sleep: wins the claim", [step.name for step in runs.steps_that_no_run_takes(twin.proof().system)]
        )

    def test_every_part_of_the_invariant_is_needed(self):
        for proof in PROOFS:
            for sentence in proof.invariant:
                rest = {other: part for other, part in proof.invariant.items() if other != sentence}
                weaker = dataclasses.replace(proof, invariant=rest)
                is_needed = induction.gaps_in_theorems("z3", weaker) or induction.gaps("z3", weaker)
                self.assertTrue(is_needed, sentence)

    def test_every_theorem_has_a_twin(self):
        theorems = {name for proof in PROOFS for name in proof.theorem_names()}
        self.assertEqual({twin.theorem() for twin in TWINS}, theorems)

    def test_each_twin_is_refused_by_both_solvers_and_by_a_run(self):
        for twin in TWINS:
            with self.subTest(twin.name):
                proof = twin.proof()
                changed = [step for step in proof.system.steps if step.name in twin.changes]
                first, *others = [some_gaps(solver, proof, changed) for solver in SOLVERS]
                self.assertNotEqual(first, [])
                self.assertEqual(others, [first] * len(others))
                run = runs.run_that_breaks(proof, twin.theorem(), MOST_OUTSIDE_STEPS, twin.script)
                self.assertIsNotNone(run)
                print(f"{twin.name}: {first[0]}.\n  This run breaks {twin.theorem()}.\n{run}")

    def test_a_livelock_has_no_rank_and_has_a_cycle(self):
        for twin in LIVELOCKS:
            with self.subTest(twin.name):
                proof = twin.proof()
                demand = ranking.demands(proof)[-1]
                self.assertEqual(induction.gaps("z3", proof), [])
                self.assertIsNone(ranking.find_weights(proof, demand))
                old_weights = ranking.find_weights(twin.original, ranking.demands(twin.original)[-1])
                for solver in SOLVERS:
                    self.assertNotEqual(ranking.gaps(solver, proof, demand, old_weights), [])
                self.assertIsNone(runs.livelock(twin.original, 2))
                cycle = runs.livelock(proof, 2)
                self.assertIsNotNone(cycle)
                print(f"{twin.name} never comes to rest.\n{cycle}")


CTL = Path("spec/proof/ctl.smt2").read_text()

# A slip, and a word from a claim that it must break.
CTL_TWINS = [
    ("(bvashr ctl", "(bvlshr ctl", "come back out"),
    ("(bvsge ctl", "(bvuge ctl", "orders the states"),
    ("(bvslt ctl #x00000000)", "(bvsle ctl #x00000000)", "negative"),
    ("(assert (bvult count CAPACITY))", "", "adding one"),
    ("(assert (bvugt count #x00000000))", "", "subtracting one"),
    ("(bvule count CAPACITY)", "(bvult count CAPACITY)", "possible"),
]

LANES = Path("spec/proof/lanes.smt2").read_text()

LANES_TWINS = [
    ("(= sum2 (+ sum pops_here))", "(= sum2 (+ sum pushes_here))", "first round"),
    ("(= sum2 (+ sum pushes_here))", "(= sum2 (+ sum pops_here))", "second round"),
    ("(and pops_rise pushes_rise", "(and pops_rise", "says no"),
    ("has_ended (= all_popped sum)", "has_ended", "sums are equal"),  # it goes round once
    ("has_ended (= all_popped sum)", "(= all_popped sum)", "sums are equal"),  # it misses a lane
    ("(= all_popped sum)", "(> all_popped sum)", "possible"),
]


def claims(solver, script):
    """Each claim, and whether it holds. An unknown is an error."""
    lines = [line.strip('"') for line in solvers.run(solver, script).splitlines()]
    assert len(lines) == 2 * script.count("(check-sat)") and set(lines[1::2]) <= {"sat", "unsat"}, lines
    return {
        claim: answer == ("unsat" if claim.startswith("theorem") else "sat")
        for claim, answer in zip(lines[::2], lines[1::2], strict=True)
    }


def broken(solver, script):
    return {claim for claim, holds in claims(solver, script).items() if not holds}


class Scripts(unittest.TestCase):
    def test_every_claim_holds(self):
        for solver in SOLVERS:
            self.assertEqual(broken(solver, CTL) | broken(solver, LANES), set())

    def test_every_claim_is_broken_by_a_twin(self):
        for solver, (script, twins) in itertools.product(SOLVERS, [(CTL, CTL_TWINS), (LANES, LANES_TWINS)]):
            unbroken = set(claims(solver, script))
            for old, new, word in twins:
                refused = broken(solver, replace_once(script, old, new))
                self.assertIn(word, " ".join(refused), old)
                unbroken -= refused
            self.assertEqual(unbroken, set())


if __name__ == "__main__":
    unittest.main()
