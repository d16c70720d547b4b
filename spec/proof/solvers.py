"""Puts claims to Z3 or cvc5."""

import subprocess
from collections.abc import Iterable, Sequence

from spec.proof.terms import Term

SOLVERS = {
    "z3": ["z3", "-in"],
    "cvc5": ["cvc5", "--lang=smt2", "--incremental"],
}


def run(solver: str, script: str) -> str:
    finished = subprocess.run(SOLVERS[solver], input=script, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        raise RuntimeError(f"{solver} failed:\n{finished.stdout[-2000:]}{finished.stderr}")
    return finished.stdout


def preamble(variables: Iterable[str], facts: Iterable[Term]) -> str:
    declarations = [f"(declare-const {variable} Int)\n" for variable in variables]
    return "".join(["(set-logic QF_LIA)\n", *declarations, *(f"(assert {fact.smt()})\n" for fact in facts)])


def follow(solver: str, variables: Iterable[str], facts: Iterable[Term], claims: Sequence[Term]) -> list[bool]:
    """Whether each claim follows from the facts, for all integers. Any answer but yes or no is an error."""
    queries = "".join(f"(push 1) (assert (not {claim.smt()})) (check-sat) (pop 1)\n" for claim in claims)
    answers = run(solver, preamble(variables, facts) + queries).split()
    if len(answers) != len(claims) or not set(answers) <= {"sat", "unsat"}:
        raise RuntimeError(f"{solver} did not decide every claim: {' '.join(answers)[-2000:]}")
    return [answer == "unsat" for answer in answers]
