"""What is proved of wake_up.py. pool.py assumes it, by counting on a waiting worker to take a queued task."""

from spec.proof import wake_up as w
from spec.proof.system import Progress, Proof
from spec.proof.terms import all_of, implies, none, some, total
from spec.proof.wake_up import SCOUT, has_scout, has_sleepers, queued

scouts = [w.appointed, w.popping[SCOUT], w.will_sleep[SCOUT], w.enlisting[SCOUT], w.resigning]
scouts += [w.rising[SCOUT], w.standing_down]

will_appoint_a_scout = [w.stood_down, w.reads_sleepers, w.reads_scout, w.will_appoint, w.appointing]
will_be_the_scout_again = [w.enlisted[SCOUT], w.looking[SCOUT], w.will_rise[SCOUT], w.delisted[SCOUT]]
will_be_the_scout_again += [w.reclaiming, w.reclaiming_saw_none]

INVARIANT = {
    "Every variable is in its range.": all_of(
        *(variable >= 0 for variable in (*w.SYSTEM.shared, *w.SYSTEM.locations)),
        *(flag <= 1 for flag in (has_scout, has_sleepers, w.locked)),
    ),
    "At most one thread holds the lock.": w.locked == total(*w.holding_the_lock),
    "has_scout is the number of scouts.": has_scout == total(*scouts),
    "has_sleepers is set while anyone is on the list.": implies(
        some(w.resigning, *w.enlisted, *w.sleepers), has_sleepers == 1
    ),
    "If a task is queued beside a parked worker, there is a scout, or a thread that will see to it.": implies(
        all_of(queued > 0, some(*w.parked)), some(has_scout, *will_appoint_a_scout, *will_be_the_scout_again)
    ),
}

AT_REST = {
    "no_stranded_task: at rest no worker is parked beside a queued task": implies(queued > 0, none(*w.parked)),
    "no_stranded_task: at rest the only threads inside the queue are parked": total(*w.locations) == total(*w.parked),
}

PROGRESS = Progress(measures=[queued], phases=[queued == 0, queued > 0])

PROOF = Proof(w.SYSTEM, INVARIANT, PROGRESS, AT_REST)
