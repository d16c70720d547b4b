"""How workers sleep and wake in src/tpe/detail/queue/buffered_queue.cc, for any number of producers and workers.

wake_up_claims.py has the claims. A worker that leaves `take` need never come back. The tasks are only a number, and
parking is taken on trust: a sleeper that has been appointed does wake.
"""

import enum

from spec.proof.system import Kind, Locations, Step, System
from spec.proof.terms import Term, none, some

OUTSIDE = Kind.OUTSIDE

# ---- Shared state ----

queued = Term("queued")
has_scout, has_sleepers = Term("has_scout"), Term("has_sleepers")
locked = Term("locked")  # the lock on the list of sleepers

# ---- Where a thread can be ----

locations = Locations()
location = locations.new

# In ensure_scout.
reads_sleepers = location("reads_sleepers")
reads_scout = location("reads_scout")
will_appoint = location("will_appoint")  # about to take the lock
appointing = location("appointing")  # it holds the lock, here and at the next two
has_appointed = location("has_appointed")
unlocking = location("unlocking")


# In wait_for_task and sleep, where it matters whether the worker is the scout, or was when it lay down.
def pair(name: str) -> tuple[Term, Term]:
    return location(name), location(name + "_as_scout")


PLAIN, SCOUT = 0, 1

volunteering = location("volunteering")  # it has seen no scout
popping = pair("popping")
will_sleep = pair("will_sleep")  # it has found nothing, and is about to take the lock
enlisting = pair("enlisting")  # it holds the lock and is on the list, here and at the next two
resigning = location("resigning")
enlisted = pair("enlisted")
looking = pair("looking")  # about to look at the queue once more
parked = pair("parked")
will_rise = pair("will_rise")  # it has seen a task, and is about to take the lock
appointed = location("appointed")  # another thread has taken it off the list and made it the scout
delisted = pair("delisted")  # it holds the lock and is off the list, here and at the next three
reclaiming = location("reclaiming")
reclaiming_saw_none = location("reclaiming_saw_none")
rising = pair("rising")
standing_down = location("standing_down")
stood_down = location("stood_down")  # about to look at the queue, for a successor's sake

sleepers = [*looking, *parked, *will_rise]
listed = [*enlisting, resigning, *enlisted, *sleepers]
holding_the_lock = [appointing, has_appointed, unlocking, *enlisting, resigning, *enlisted]
holding_the_lock += [*delisted, reclaiming, reclaiming_saw_none, *rising]


# ---- What a thread can do to shared state ----


class Access(enum.Enum):
    PUSH = enum.auto()
    POP = enum.auto()
    REMOVE = enum.auto()
    LOOK_AT_QUEUE = enum.auto()
    READ_SCOUT = enum.auto()
    WRITE_SCOUT = enum.auto()
    READ_SLEEPERS = enum.auto()
    WRITE_SLEEPERS = enum.auto()
    LOCK = enum.auto()
    UNLOCK = enum.auto()
    READ_FLAG = enum.auto()


A = Access
LOOK = A.LOOK_AT_QUEUE
TAKE_ONE = {queued: queued - 1}


def locking(name: str, at: Term, then: Term, kind: Kind = Kind.SURE) -> Step:
    return Step(name, A.LOCK, at, [locked == 0], [then], sets={locked: 1}, kind=kind)


def clearing_has_sleepers(at: Term, then: Term) -> Step:
    name = "remove_sleeper: was the last"
    return Step(name, A.WRITE_SLEEPERS, at, [none(*listed)], [then], sets={has_sleepers: 0})


def claiming(where: str, at: Term | None, saw_none: Term, then: tuple[Term, Term], *when: Term) -> list[Step]:
    """try_claim_scout, which reads before it exchanges."""
    kind = OUTSIDE if at is None else Kind.SURE
    return [
        Step(f"{where}: sees a scout", A.READ_SCOUT, at, [*when, has_scout == 1], [then[PLAIN]], kind=kind),
        Step(f"{where}: sees no scout", A.READ_SCOUT, at, [*when, has_scout == 0], [saw_none], kind=kind),
        Step(f"{where}: loses the claim", A.WRITE_SCOUT, saw_none, [has_scout == 1], [then[PLAIN]]),
        Step(f"{where}: wins the claim", A.WRITE_SCOUT, saw_none, [has_scout == 0], [then[SCOUT]], sets={has_scout: 1}),
    ]


# ---- Offer ----

OFFER = [
    Step("offer: pushes a task", A.PUSH, then=[reads_sleepers], sets={queued: queued + 1}, kind=OUTSIDE),
    Step("extract: takes a task out", A.REMOVE, when=[queued > 0], sets=TAKE_ONE, kind=OUTSIDE),
]

ENSURE_SCOUT = [
    Step("ensure_scout: sees no sleeper", A.READ_SLEEPERS, reads_sleepers, [has_sleepers == 0]),
    Step("ensure_scout: sees a sleeper", A.READ_SLEEPERS, reads_sleepers, [has_sleepers == 1], [reads_scout]),
    Step("ensure_scout: sees a scout", A.READ_SCOUT, reads_scout, [has_scout == 1]),
    Step("ensure_scout: sees no scout", A.READ_SCOUT, reads_scout, [has_scout == 0], [will_appoint]),
    locking("ensure_scout: locks", will_appoint, appointing),
    Step("ensure_scout: finds the list empty", A.UNLOCK, appointing, [none(*listed)], sets={locked: 0}),
    Step("ensure_scout: finds that a scout has come", A.WRITE_SCOUT, appointing, [has_scout == 1], [unlocking]),
    # The code picks the newest sleeper. Here it may be any.
    *(
        Step(
            "ensure_scout: appoints a sleeper",
            A.WRITE_SCOUT,
            appointing,
            [has_scout == 0],
            [has_appointed],
            sets={has_scout: 1},
            other=(sleeper, appointed),
        )
        for sleeper in sleepers
    ),
    clearing_has_sleepers(has_appointed, unlocking),
    Step("ensure_scout: unlocks, with sleepers left", A.UNLOCK, has_appointed, [some(*listed)], sets={locked: 0}),
    Step("ensure_scout: unlocks", A.UNLOCK, unlocking, sets={locked: 0}),
]


# ---- Take ----


def wait_for_task(role: int) -> list[Step]:
    on_leaving = [standing_down] if role == SCOUT else []
    return [
        Step("wait_for_task: pops a task", A.POP, popping[role], [queued > 0], on_leaving, sets=TAKE_ONE),
        Step("wait_for_task: finds nothing", LOOK, popping[role], [queued == 0], [will_sleep[role]]),
        # After an interrupt or a time-out, or in the first case an exception from the user's container.
        *(
            Step("wait_for_task: gives up", A.READ_FLAG, at, then=on_leaving, kind=OUTSIDE)
            for at in (popping[role], will_sleep[role])
        ),
    ]


def sleep(role: int) -> list[Step]:
    next_under_lock = resigning if role == SCOUT else enlisted[PLAIN]
    return [
        locking("sleep: joins the list", will_sleep[role], enlisting[role]),
        Step("sleep: says so", A.WRITE_SLEEPERS, enlisting[role], then=[next_under_lock], sets={has_sleepers: 1}),
        Step("sleep: unlocks", A.UNLOCK, enlisted[role], then=[looking[role]], sets={locked: 0}),
        Step("sleep: finds the queue empty, and parks", LOOK, looking[role], [queued == 0], [parked[role]]),
        Step("sleep: finds a task", LOOK, looking[role], [queued > 0], [will_rise[role]]),
        locking("sleep: leaves the list for that task", will_rise[role], delisted[role]),
        locking("sleep: leaves the list on an interrupt or a time-out", parked[role], delisted[role], OUTSIDE),
        clearing_has_sleepers(delisted[role], reclaiming if role == SCOUT else rising[PLAIN]),
        Step("sleep: returns", A.UNLOCK, rising[role], then=[popping[role]], sets={locked: 0}),
    ]


TAKE = [
    Step("take: pops a task at once", A.POP, when=[queued > 0], sets=TAKE_ONE, kind=OUTSIDE),
    *claiming("wait_for_task", None, volunteering, popping),
    *wait_for_task(PLAIN),
    *wait_for_task(SCOUT),
    *sleep(PLAIN),
    *sleep(SCOUT),
    Step("sleep: resigns as the scout", A.WRITE_SCOUT, resigning, then=[enlisted[SCOUT]], sets={has_scout: 0}),
    locking("sleep: wakes as the scout", appointed, rising[SCOUT]),
    Step("sleep: returns", A.UNLOCK, delisted[PLAIN], [some(*listed)], [popping[PLAIN]], sets={locked: 0}),
    # A former scout claims the duty again, since offers that counted on it may have left several tasks.
    *claiming("sleep", reclaiming, reclaiming_saw_none, rising),
    *claiming("sleep", delisted[SCOUT], reclaiming_saw_none, rising, some(*listed))[:2],
    Step("stand_down: clears has_scout", A.WRITE_SCOUT, standing_down, then=[stood_down], sets={has_scout: 0}),
    Step("stand_down: finds the queue empty", LOOK, stood_down, [queued == 0]),
    Step("stand_down: finds a task", LOOK, stood_down, [queued > 0], [reads_sleepers]),
]

SYSTEM = System(
    name="wake_up",
    shared=[queued, has_scout, has_sleepers, locked],
    locations=locations,
    steps=[*OFFER, *ENSURE_SCOUT, *TAKE],
    accesses=Access,
    ignorable=[LOOK, A.READ_FLAG],
    visible={"has_scout": has_scout, "has_sleepers": has_sleepers, "queued": queued},
)
