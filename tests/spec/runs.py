"""Concrete runs of a proved system. They back each refusal by a solver, and show that every step can occur."""

import collections
import dataclasses
import graphlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from spec.proof.system import Kind, Proof, Step, System
from spec.proof.terms import Term, all_of, negation

State = tuple[int, ...]
MOST_THREADS_IN_A_SCRIPT = 3


@dataclasses.dataclass(frozen=True)
class Run:
    end: State
    before: "Run | None" = None
    last_step: Step | None = None
    outside_steps: int = 0

    def step_names(self) -> list[str]:
        return [*self.before.step_names(), self.last_step.name] if self.before and self.last_step else []


class Machine:
    def __init__(self, system: System, script: Sequence[str] = ()) -> None:
        """With a script, a run's outside steps are those that it names, in order, and few threads move at a time."""
        self._script = script
        self._first_location = len(system.shared)
        self._variables = system.variables()
        self.start = Run((0,) * len(self._variables))
        self._steps = [
            (step, self.compile(step.is_enabled()), self.compile(*(step.after(Term(v)) for v in self._variables)))
            for step in system.steps
        ]

    def compile(self, *terms: Term) -> Callable[[State], Any]:
        """A function that gives the value of one term in a state, or a tuple for several."""
        values = ", ".join(term.infix(lambda name: f"state[{self._variables.index(name)}]") for term in terms)
        function: Callable[[State], Any] = eval(f"lambda state: ({values})")
        return function

    def extensions(self, run: Run) -> Iterator[tuple[Step, Run]]:
        for step, is_enabled, after in self._steps:
            if is_enabled(run.end) and self._is_in_script(step, run):
                yield step, Run(after(run.end), run, step, run.outside_steps + (step.kind == Kind.OUTSIDE))

    def _is_in_script(self, step: Step, run: Run) -> bool:
        if not self._script:
            return True
        is_next = step.kind != Kind.OUTSIDE or step.name in self._script[run.outside_steps :][:1]
        return is_next and sum(run.end[self._first_location :]) <= MOST_THREADS_IN_A_SCRIPT

    def runs(self, most_outside_steps: int) -> Iterator[Run]:
        """One run to each state, those with the fewest outside steps first."""
        seen = set()
        starts = [self.start]
        for _ in range(most_outside_steps + 1):
            pending, starts = collections.deque(starts), []
            while pending:
                run = pending.popleft()
                if run.end not in seen:
                    seen.add(run.end)
                    yield run
                    for step, longer in self.extensions(run):
                        (starts if step.kind == Kind.OUTSIDE else pending).append(longer)

    def describe(self, run: Run) -> str:
        end = ", ".join(f"{name} = {value}" for name, value in zip(self._variables, run.end, strict=True) if value)
        return "".join(f"    {name}\n" for name in run.step_names()) + f"    and then: {end}"


def run_that_breaks(proof: Proof, theorem: str, most_outside_steps: int, script: Sequence[str] = ()) -> str | None:
    machine = Machine(proof.system, script)
    if theorem in proof.of_every_step:
        claim = proof.of_every_step[theorem]
        breaks = {s: machine.compile(all_of(s.is_enabled(), negation(claim(s.after)))) for s in proof.system.steps}
        found = (
            longer
            for run in machine.runs(most_outside_steps)
            for step, longer in machine.extensions(run)
            if breaks[step](run.end)
        )
    else:
        holds = machine.compile(proof.state_theorems()[theorem])
        found = (run for run in machine.runs(most_outside_steps) if not holds(run.end))
    return next(map(machine.describe, found), None)


def livelock(proof: Proof, most_outside_steps: int, most_states: int = 5000) -> str | None:
    """A run, and then a cycle that has no outside step and no lost swap."""
    machine = Machine(proof.system)
    runs = {run.end: run for run in itertools.islice(machine.runs(most_outside_steps), most_states)}
    successors = {
        state: {
            longer.end: step.name
            for step, longer in machine.extensions(run)
            if step.kind != Kind.OUTSIDE and not proof.progress.is_retry(step)
        }
        for state, run in runs.items()
    }
    try:
        graphlib.TopologicalSorter(successors).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        names = [successors[state][following] for state, following in itertools.pairwise(cycle)]
        return machine.describe(runs[cycle[0]]) + "\n    and then, for ever: " + "; ".join(names)
    return None


def _steps_taken_by(system: System, script: Sequence[str]) -> set[Step]:
    machine = Machine(system, script)
    return {step for run in machine.runs(len(script)) for step, _ in machine.extensions(run)}


def steps_that_no_run_takes(system: System, script: Sequence[str] = ()) -> Sequence[Step]:
    """Beyond the script, it extends only runs that end in a new combination of features, which keeps it small."""
    machine = Machine(system)
    untaken = set(system.steps) - _steps_taken_by(system, script)
    seen: set[tuple[tuple[int, int], ...]] = set()
    pending = collections.deque([machine.start])
    while pending and untaken:
        for step, run in machine.extensions(pending.popleft()):
            untaken.discard(step)
            features = [
                (variable, min(value, 2))
                for variable, value in enumerate(run.end)
                if value or variable < len(system.shared)
            ]
            combinations = set(itertools.combinations(features, 3))
            if not combinations <= seen:
                seen |= combinations
                pending.append(run)
    return [step for step in system.steps if step in untaken]
