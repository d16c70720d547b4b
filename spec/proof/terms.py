"""Linear arithmetic, written with Python's operators, and printed for a solver or for a program to evaluate."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping


class Term:
    """An operator of SMT-LIB with its arguments. A variable or a constant has none."""

    def __init__(self, head: str, *arguments: Term | int) -> None:
        self.head = head
        self.arguments = tuple(map(term, arguments))
        self._leaves: frozenset[str] = frozenset().union(*(a._leaves for a in self.arguments)) or frozenset([head])
        self._smt: str = f"({head} {' '.join(a._smt for a in self.arguments)})" if self.arguments else head

    def __add__(self, other: Term | int) -> Term:
        return Term("+", self, other)

    def __sub__(self, other: Term | int) -> Term:
        return Term("-", self, other)

    def __rmul__(self, factor: int) -> Term:
        return Term("*", factor, self)

    def __lt__(self, other: Term | int) -> Term:
        return Term("<", self, other)

    def __le__(self, other: Term | int) -> Term:
        return Term("<=", self, other)

    def __gt__(self, other: Term | int) -> Term:
        return Term(">", self, other)

    def __ge__(self, other: Term | int) -> Term:
        return Term(">=", self, other)

    def __eq__(self, other: Term | int) -> Term:  # type: ignore[override]
        return Term("=", self, other)

    def __ne__(self, other: Term | int) -> Term:  # type: ignore[override]
        return negation(self == other)

    __hash__ = object.__hash__

    def __bool__(self) -> bool:
        raise TypeError("a term has no truth value: use all_of, any_of and negation, and do not chain comparisons")

    def smt(self) -> str:
        return self._smt

    def infix(self, spell: Callable[[str], str]) -> str:
        """An expression that means the same in Python and in C++. `spell` says how to read a variable."""
        if not self.arguments:
            return self.head if self.head.isdigit() else spell(self.head)
        parts = [argument.infix(spell) for argument in self.arguments]
        if self.head == "not":
            return f"(not {parts[0]})"
        if self.head == "ite":  # the two languages have no conditional in common
            return f"(int({parts[0]}) * {parts[1]} + int(not {parts[0]}) * {parts[2]})"
        return "(" + f" {'==' if self.head == '=' else self.head} ".join(parts) + ")"

    def replacing(self, values: Mapping[str, Term]) -> Term:
        if self._leaves.isdisjoint(values):
            return self
        if not self.arguments:
            return values[self.head]
        return Term(self.head, *(argument.replacing(values) for argument in self.arguments))


def term(value: Term | int) -> Term:
    if isinstance(value, Term):
        return value
    return Term(str(value)) if value >= 0 else Term("-", 0, -value)


TRUE = term(0) == 0


def _join(operator: str, terms: Iterable[Term], if_none: Term) -> Term:
    first, *rest = [*terms] or [if_none]
    return Term(operator, first, *rest) if rest else first


def total(*terms: Term) -> Term:
    return _join("+", terms, term(0))


def all_of(*terms: Term) -> Term:
    return _join("and", terms, TRUE)


def any_of(*terms: Term) -> Term:
    return _join("or", terms, negation(TRUE))


def negation(claim: Term) -> Term:
    return Term("not", claim)


def implies(premise: Term, conclusion: Term) -> Term:
    return any_of(negation(premise), conclusion)


def larger(first: Term, second: Term) -> Term:
    return Term("ite", first > second, first, second)


def smaller(first: Term, second: Term) -> Term:
    return Term("ite", first < second, first, second)


def some(*counters: Term) -> Term:
    return total(*counters) > 0


def none(*counters: Term) -> Term:
    return total(*counters) == 0
