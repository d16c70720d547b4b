"""Prints the C++ that defines what system.h declares."""

import json
from collections.abc import Iterable, Mapping

from spec.proof.prove import PROOFS
from spec.proof.system import Kind, Proof, Step
from spec.proof.terms import Term


def braced(items: Iterable[str], separator: str = ", ") -> str:
    return "{" + separator.join(items) + "}"


class Tables:
    def __init__(self, proof: Proof) -> None:
        self._proof = proof
        self._variables = proof.system.variables()

    def _expression(self, term: Term) -> str:
        return term.infix(lambda name: f"v[{self._variables.index(name)}]")

    def _location(self, location: Term | None) -> str:
        return "nowhere" if location is None else str(self._variables.index(location.head))

    def _step(self, step: Step) -> str:
        effects = [f"after[{self._variables.index(v)}] = {self._expression(new)};" for v, new in step.effects.items()]
        return braced(
            [
                json.dumps(step.name),
                f"Access::{step.access.name.lower()}",
                self._location(step.at),
                braced(map(self._location, step.then)),
                *map(self._location, step.other),
                *map(self._location, step.everyone or (None, None)),
                json.dumps(step.kind == Kind.SURE),
                f"[]([[maybe_unused]] const Variables& v) -> bool {{ return {self._expression(step.is_enabled())}; }}",
                f"[]([[maybe_unused]] const Variables& v, [[maybe_unused]] Variables& after) {braced(effects, ' ')}",
            ]
        )

    def _formulas(self, formulas: Mapping[str, Term]) -> str:
        return braced(
            f"\n{{{json.dumps(name)}, [](const Variables& v) -> int {{ return {self._expression(term)}; }}}}"
            for name, term in formulas.items()
        )

    def function(self) -> str:
        system = self._proof.system
        fields = [
            json.dumps(system.name),
            braced(map(json.dumps, self._variables)),
            braced(map(self._step, system.steps), ",\n"),
            braced(f"Access::{access.name.lower()}" for access in system.ignorable),
            self._formulas(system.visible),
            self._formulas(self._proof.invariant),
        ]
        table = braced(fields, ",\n")
        return f"const System& {system.name}_system() {{\nstatic const System system{table};\nreturn system;\n}}"


def main() -> None:
    print('#include "tests/spec/tie/system.h"\nnamespace tpe::tie {')
    for proof in PROOFS:
        print(Tables(proof).function())
    print("std::string_view name_of(Access access) {\nswitch (access) {")
    for name in sorted({access.name.lower() for proof in PROOFS for access in proof.system.accesses}):
        print(f'case Access::{name}: return "{name}";')
    print('default: return "";\n}\n}\n}')


if __name__ == "__main__":
    main()
