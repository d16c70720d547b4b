"""The argument: the invariant holds at the start, every step keeps it, and the theorems follow from it."""

import dataclasses
from collections.abc import Sequence

from spec.proof import solvers
from spec.proof.system import Proof, Step
from spec.proof.terms import Term, all_of, implies, term


@dataclasses.dataclass(frozen=True)
class Gap:
    """A claim that does not follow, and where."""

    claim: str
    where: str

    def __str__(self) -> str:
        return f'"{self.claim}" fails {self.where}'


def unproved(solver: str, proof: Proof, claims: Sequence[tuple[Gap, Term]]) -> list[Gap]:
    """Those that do not follow from the invariant."""
    answers = solvers.follow(solver, proof.system.variables(), proof.invariant.values(), [c for _, c in claims])
    return [gap for (gap, _), follows in zip(claims, answers, strict=True) if not follows]


def _owed_by(step: Step, proof: Proof) -> dict[str, Term]:
    kept = {sentence: step.after(part) for sentence, part in proof.invariant.items()}
    return kept | {name: theorem(step.after) for name, theorem in proof.of_every_step.items()}


def _gaps_at_the_start(solver: str, proof: Proof) -> list[Gap]:
    start = dict.fromkeys(proof.system.variables(), term(0))
    answers = solvers.follow(solver, [], [], [part.replacing(start) for part in proof.invariant.values()])
    return [Gap(part, "at the start") for part, holds in zip(proof.invariant, answers, strict=True) if not holds]


def gaps_in_steps(solver: str, proof: Proof, steps: Sequence[Step]) -> list[Gap]:
    """One query for each step. Only a step that fails is asked about part by part."""
    whole = [implies(step.is_enabled(), all_of(*_owed_by(step, proof).values())) for step in steps]
    answers = solvers.follow(solver, proof.system.variables(), proof.invariant.values(), whole)
    parts = [
        (Gap(claim, f'at the step "{step.name}"'), implies(step.is_enabled(), owed))
        for step, holds in zip(steps, answers, strict=True)
        if not holds
        for claim, owed in _owed_by(step, proof).items()
    ]
    return unproved(solver, proof, parts) if parts else []


def gaps_in_theorems(solver: str, proof: Proof) -> list[Gap]:
    theorems = [(Gap(name, "to follow from the invariant"), claim) for name, claim in proof.state_theorems().items()]
    return unproved(solver, proof, theorems)


def gaps(solver: str, proof: Proof) -> list[Gap]:
    """None, if every theorem is proved."""
    in_steps = gaps_in_steps(solver, proof, proof.system.steps)
    return list(dict.fromkeys(_gaps_at_the_start(solver, proof) + in_steps + gaps_in_theorems(solver, proof)))
