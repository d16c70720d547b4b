"""No livelock: once the outside steps cease, the system comes to rest.

A rank is a tuple of natural numbers, compared in order, so it cannot fall for ever. It is the proof's measures, and
then the sum of a weight for each thread, which depends on its location and on the phase. Z3 finds the weights. Nothing
rests on how they were found, since either solver then checks the rank against every step.

A thread that loses a swap, or sees that it would, goes round again, so that takes two ranks. The first never rises, and
falls at each write; so the writes cease. A swap is lost only to a write, so each thread then loses at most one more.
The second falls at every other step.
"""

import dataclasses
import re
from collections.abc import Sequence

from spec.proof import solvers
from spec.proof.induction import Gap, unproved
from spec.proof.system import Kind, Proof, Step
from spec.proof.terms import Term, all_of, any_of, implies, negation, term, total

Weights = Sequence[dict[str, int]]  # for each phase, of each location


@dataclasses.dataclass(frozen=True)
class Demand:
    name: str
    must_fall: Sequence[Step]
    must_not_rise: Sequence[Step] = ()

    def least_falls(self) -> list[tuple[Step, int]]:
        return [(step, 1) for step in self.must_fall] + [(step, 0) for step in self.must_not_rise]


def demands(proof: Proof) -> list[Demand]:
    progress = proof.progress
    retries = [step for step in proof.system.steps if progress.is_retry(step)]
    others = [step for step in proof.system.steps if step.kind != Kind.OUTSIDE and not progress.is_retry(step)]
    comes_to_rest = Demand("the system comes to rest", others)
    if not retries:
        return [comes_to_rest]
    writes = [step for step in others if step.access in progress.writes]
    return [Demand("the writes cease", writes, [*retries, *(s for s in others if s not in writes)]), comes_to_rest]


def _measures_fall(proof: Proof, step: Step) -> Term:
    measures = proof.progress.measures
    unchanged = [step.after(measure) == measure for measure in measures]
    return any_of(*(all_of(*unchanged[:i], step.after(measure) < measure) for i, measure in enumerate(measures)))


def find_weights(proof: Proof, demand: Demand) -> Weights | None:
    system, phases = proof.system, proof.progress.phases
    weights = [{at.head: Term(f"w{i}_{at.head}") for at in system.locations} for i in range(len(phases))]
    cases = [(step, fall, i) for step, fall in demand.least_falls() for i in range(len(phases))]
    needs_no_weight = [implies(all_of(s.is_enabled(), phases[i]), _measures_fall(proof, s)) for s, _, i in cases]
    is_settled = solvers.follow("z3", system.variables(), proof.invariant.values(), needs_no_weight)

    unknowns = [weight for phase in weights for weight in phase.values()]
    facts = [weight >= 0 for weight in unknowns]
    for (step, fall, i), settled in zip(cases, is_settled, strict=True):
        if not settled:
            gained = total(*(n * weights[i][at] for at, n in step.moves().items() if n > 0))
            lost = total(*(-n * weights[i][at] for at, n in step.moves().items() if n < 0))
            facts.append(gained + fall <= lost)
    script = solvers.preamble([weight.head for weight in unknowns], facts) + "(check-sat)\n"
    if solvers.run("z3", script).strip() == "unsat":
        return None
    model = solvers.run("z3", script + f"(get-value ({' '.join(weight.head for weight in unknowns)}))")
    values = dict(re.findall(r"\((\w+) (\d+)\)", model))
    return [{at: int(values[weight.head]) for at, weight in phase.items()} for phase in weights]


def _falls(proof: Proof, weights: Weights, step: Step, fall: int) -> Term:
    by_weight = []
    for phase, weight_of in zip(proof.progress.phases, weights, strict=True):
        weight = total(*(weight_of[at.head] * at for at in proof.system.locations))
        by_weight.append(all_of(phase, step.after(phase), step.after(weight) + fall <= weight))
    measures_stay = [step.after(measure) == measure for measure in proof.progress.measures]
    return any_of(_measures_fall(proof, step), all_of(*measures_stay, any_of(*by_weight)))


def gaps(solver: str, proof: Proof, demand: Demand, weights: Weights) -> list[Gap]:
    """None, if these weights make a rank that meets the demand."""
    phases = proof.progress.phases
    overlaps = [all_of(first, second) for i, first in enumerate(phases) for second in phases[:i]]
    is_a_rank = all_of(
        negation(any_of(*overlaps)),
        *(value >= 0 for value in (*proof.progress.measures, *proof.system.locations)),
        *(term(weight) >= 0 for phase in weights for weight in phase.values()),
    )
    claims = [(Gap(demand.name, "because the rank is not a tuple of natural numbers"), is_a_rank)]
    claims += [
        (Gap(demand.name, f'at the step "{step.name}"'), implies(step.is_enabled(), _falls(proof, weights, step, fall)))
        for step, fall in demand.least_falls()
    ]
    return unproved(solver, proof, claims)
