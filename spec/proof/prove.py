"""Proves every theorem with both solvers, and prints what holds. Run: ./bazelw run //spec/proof:prove"""

import sys

from spec.proof import growth, induction, pool_claims, ranking, saturation, wake_up_claims
from spec.proof.solvers import SOLVERS
from spec.proof.system import Proof

# //tests/spec/tie follows the real code through each of these.
PROOFS = [pool_claims.PROOF, wake_up_claims.PROOF, growth.PROOF, saturation.PROOF]


def livelock_gaps(proof: Proof) -> list[str]:
    gaps = []
    for demand in ranking.demands(proof):
        weights = ranking.find_weights(proof, demand)
        if weights is None:
            gaps.append(f'no rank shows that "{demand.name}"')
        else:
            gaps += [f"{solver}: {gap}" for solver in SOLVERS for gap in ranking.gaps(solver, proof, demand, weights)]
    return gaps


def prove(proof: Proof) -> bool:
    system = proof.system
    names = {step.name for step in system.steps}
    print(f"{system.name}: {len(system.locations)} locations, {len(names)} steps in {len(system.steps)} cases")
    gaps = [f"{solver}: {gap}" for solver in SOLVERS for gap in induction.gaps(solver, proof)] or livelock_gaps(proof)
    for gap in gaps:
        print(f"  NOT PROVED. {gap}")
    if not gaps:
        for theorem in [*proof.theorem_names(), "once outside steps cease, it comes to rest"]:
            print(f"  proved by {' and '.join(SOLVERS)}: {theorem}")
    return not gaps


if __name__ == "__main__":
    verdicts = [prove(proof) for proof in PROOFS]
    sys.exit(0 if all(verdicts) else 1)
