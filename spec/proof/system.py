"""What a proof is about: any number of threads, counted by where each one is in the code.

A location is an integer variable, the number of threads that are there. What a thread has read is part of its location,
so reads go stale as they do in the code. A step moves one thread on, and makes at most one shared access.
"""

import dataclasses
import enum
import functools
from collections.abc import Callable, Mapping, Sequence

from spec.proof.terms import Term, all_of, any_of, implies, negation, term


class Kind(enum.Enum):
    SURE = "A thread that can take such a step does take one, sooner or later."
    USER = "As sure, if the user's code ends."
    OUTSIDE = "It may happen at any time, or never: a new call, a time-out, a failure."


@dataclasses.dataclass(frozen=True, eq=False)
class Step:
    """The name begins with that of the function in the code. Steps that differ only in a detail share a name."""

    name: str
    access: enum.Enum  # what the real thread does at this step, by which the tie knows it
    at: Term | None = None  # none: the thread comes from outside the algorithm
    when: Sequence[Term] = ()
    then: Sequence[Term] = ()  # what it has still to do, soonest first; the proof allows any order
    sets: Mapping[Term, Term | int] = dataclasses.field(default_factory=dict)
    other: tuple[Term | None, Term | None] = (None, None)  # it also moves another thread, from here to there
    everyone: tuple[Term, Term] | None = None  # it also moves all who are here to there; no other field names either
    kind: Kind = Kind.SURE

    def _leaves(self) -> list[str]:
        return [location.head for location in (self.at, self.other[0]) if location is not None]

    def _enters(self) -> list[str]:
        return [location.head for location in (*self.then, self.other[1]) if location is not None]

    def moves(self) -> dict[str, int]:
        """By how much each location's count changes, apart from `everyone`."""
        leaves, enters = self._leaves(), self._enters()
        return {name: change for name in leaves + enters if (change := enters.count(name) - leaves.count(name))}

    def is_enabled(self) -> Term:
        leaves = self._leaves()
        return all_of(*(Term(name) >= leaves.count(name) for name in leaves), *self.when)

    @functools.cached_property
    def effects(self) -> dict[str, Term]:
        """The new value of each variable that changes."""
        counts = {name: Term(name) + change for name, change in self.moves().items()}
        if self.everyone is not None:
            here, there = self.everyone
            counts |= {here.head: term(0), there.head: there + here}
        return counts | {variable.head: term(value) for variable, value in self.sets.items()}

    def after(self, value: Term) -> Term:
        return value.replacing(self.effects)


@dataclasses.dataclass(frozen=True, eq=False)
class System:
    """Every variable starts at 0."""

    name: str
    shared: Sequence[Term]
    locations: Sequence[Term]
    steps: Sequence[Step]

    accesses: type[enum.Enum]
    ignorable: Sequence[enum.Enum]  # they change no variable, so the code may also make them where no step does
    visible: Mapping[str, Term]  # what the tie compares with the real pool

    def variables(self) -> list[str]:
        return [variable.head for variable in (*self.shared, *self.locations)]

    def is_at_rest(self) -> Term:
        """Nothing more is sure to happen. This follows from the steps, so that no claim can choose its own meaning."""
        return negation(any_of(*(step.is_enabled() for step in self.steps if step.kind != Kind.OUTSIDE)))


@dataclasses.dataclass(frozen=True, eq=False)
class Progress:
    """The outline of a ranking argument, which ranking.py completes."""

    measures: Sequence[Term]  # only an outside step raises them, the first counting for most
    phases: Sequence[Term]  # exactly one holds, and it changes only when a measure does
    # A retry happens only if another thread has just made one of `writes`.
    is_retry: Callable[[Step], bool] = lambda step: False
    writes: Sequence[enum.Enum] = ()


# A claim about every step. It is given the function that says what a term is worth after the step.
StepClaim = Callable[[Callable[[Term], Term]], Term]


@dataclasses.dataclass(frozen=True, eq=False)
class Proof:
    """A theorem's key is "property: sentence", with the property's name from properties.md."""

    system: System
    invariant: Mapping[str, Term]  # each part, by its sentence
    progress: Progress
    at_rest: Mapping[str, Term]  # true of every state at rest that can be reached
    always: Mapping[str, Term] = dataclasses.field(default_factory=dict)
    of_every_step: Mapping[str, StepClaim] = dataclasses.field(default_factory=dict)

    def state_theorems(self) -> dict[str, Term]:
        is_at_rest = self.system.is_at_rest()
        return {name: implies(is_at_rest, claim) for name, claim in self.at_rest.items()} | dict(self.always)

    def theorem_names(self) -> list[str]:
        return [*self.at_rest, *self.always, *self.of_every_step]


class Locations(list[Term]):
    """Makes locations, and remembers them."""

    def new(self, name: str) -> Term:
        self.append(Term(name))
        return self[-1]
