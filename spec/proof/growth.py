"""How a pool grows under threads_first (src/tpe/detail/pool/server/server.cc), and what is proved of that.

It is about a pool below STOP, with any number of threads and a maximum that may change. Tasks may run for ever.

A check, which is try_to_grow with its reservation, reads the count, the maximum, the queue and the two counters of
Admissions, one after another. Its answer can be a wrong "no" only if, meanwhile, a task was admitted or queued, a
worker was retained, the count fell, or the maximum rose. Each of those steps marks every check under way as overtaken,
and such a check may give up for no reason. So whoever overtakes must check afterwards, and the proof shows that this is
enough. Only a check's first read and its last access are steps. That a check which has not been overtaken is right at
its last read is argued here, not by a solver, and the tie holds every run to it.
"""

import enum

from spec.proof.system import Kind, Locations, Progress, Proof, Step, System
from spec.proof.terms import Term, all_of, any_of, implies, smaller, some, total

OUTSIDE = Kind.OUTSIDE

# ---- Shared state ----

queued, maximum = Term("queued"), Term("maximum")

# These two are for the claims only.
ceiling = Term("ceiling")  # no less than any maximum so far, so it bounds even a stale one
out_of_threads = Term("out_of_threads")  # 1 if a thread has failed to start, and none has been tried for since

# ---- Where a thread can be ----

locations = Locations()
location = locations.new

offering = location("offering")  # its task is admitted, and not yet queued
discharging = location("discharging")  # it has a task that will not run, and that still counts in the demand
will_check = location("will_check")
checking = location("checking")
overtaken = location("overtaken")
starting = location("starting")  # it holds a place for a worker that is not yet registered
beginning = location("beginning")  # a worker whose thread has yet to make its first check
leaving = location("leaving")  # it stands in for a worker whose thread never came
idle = location("idle")
busy = location("busy")  # a worker, while it counts in the demand

count = total(starting, beginning, leaving, idle, busy)
demand = total(offering, queued, busy, discharging)
needs_a_worker = all_of(queued > 0, count < maximum, count < demand)


class Access(enum.Enum):
    ADMIT = enum.auto()
    RELIEVE = enum.auto()
    RETAIN = enum.auto()
    READ_RELIEVED = enum.auto()

    ENQUEUE = enum.auto()
    DEQUEUE = enum.auto()
    WITHDRAW = enum.auto()
    REMOVE = enum.auto()
    LOOK_AT_QUEUE = enum.auto()

    READ_CTL = enum.auto()
    RESERVE = enum.auto()
    LOSE_SWAP = enum.auto()
    LOWER_COUNT = enum.auto()
    LOWER_COUNT_AFTER_FAILURE = enum.auto()
    REGISTER_WORKER = enum.auto()
    GIVE_BACK = enum.auto()

    # A maximum changes by one. A larger change is several in a row.
    READ_SIZES = enum.auto()
    CREATE = enum.auto()
    RAISE_MAXIMUM = enum.auto()
    LOWER_MAXIMUM = enum.auto()


A = Access
LAST_READS = [A.READ_SIZES, A.LOOK_AT_QUEUE, A.READ_RELIEVED]  # a check may end at any of these
OVERTAKE = (checking, overtaken)
TAKE_ONE = {queued: queued - 1}

# ---- The steps ----

TASKS = [
    Step("accept_threads_first: admits a task", A.ADMIT, then=[offering], everyone=OVERTAKE, kind=OUTSIDE),
    Step(
        "queue_and_grow: queues the task",
        A.ENQUEUE,
        offering,
        then=[will_check],
        sets={queued: queued + 1},
        everyone=OVERTAKE,
    ),
    Step("offer_or_discharge: is refused", A.RELIEVE, offering, then=[will_check], kind=OUTSIDE),
    # A caller that withdraws its task still owes its check, unless it has made it and the start has failed.
    Step("withdraw: takes the task back", A.WITHDRAW, None, [queued > 0], [discharging], TAKE_ONE, kind=OUTSIDE),
    Step("drop: a task is removed", A.REMOVE, None, [queued > 0], [discharging], TAKE_ONE, kind=OUTSIDE),
    Step("on_removed: discharges it", A.RELIEVE, discharging),
    Step("take: gets a task", A.DEQUEUE, idle, [queued > 0], [busy], TAKE_ONE),  # as wake_up.py proves
    Step("on_relieved: the task has run, or expired", A.RELIEVE, busy, then=[idle], kind=OUTSIDE),
    Step(
        "on_retained: user code follows the task",
        A.RETAIN,
        idle,
        then=[will_check, busy],
        everyone=OVERTAKE,
        kind=OUTSIDE,
    ),
]


def reserving(name: str, at: Term | None, kind: Kind = Kind.SURE) -> Step:
    return Step(name, A.RESERVE, at, [count < ceiling], [starting], {out_of_threads: 0}, kind=kind)


CHECK = [
    Step("try_to_grow: begins", A.READ_CTL, will_check, then=[checking]),
    Step("try_to_grow: sees the maximum", A.READ_SIZES, checking, [count >= maximum]),
    Step("try_to_grow: finds the queue empty", A.LOOK_AT_QUEUE, checking, [queued == 0]),
    Step("reserve_worker: sees enough workers", A.READ_RELIEVED, checking, [count >= smaller(demand, maximum)]),
    *(Step("try_to_grow: is misled", access, overtaken) for access in LAST_READS),
    *(reserving("reserve_worker: wins a place", at) for at in (checking, overtaken)),
    *(Step("reserve_worker: loses the swap", A.LOSE_SWAP, at, then=[will_check]) for at in (checking, overtaken)),
    # Nothing here counts on these, such as a prestart or one of the JDK's rules.
    Step("swap_if_still: loses, outside a check", A.LOSE_SWAP, kind=OUTSIDE),
    reserving("add_helper: wins a place for another reason", None, OUTSIDE),
]

WORKERS = [
    Step("register_worker: lets it in", A.REGISTER_WORKER, starting, other=(None, beginning)),
    Step(
        "roll_back: after a failed start",
        A.LOWER_COUNT_AFTER_FAILURE,
        starting,
        sets={out_of_threads: 1},
        everyone=OVERTAKE,
        kind=OUTSIDE,
    ),
    Step("run_worker: begins, with a check", A.READ_CTL, beginning, then=[checking, idle]),
    Step("exit_worker: gives up its place", A.LOWER_COUNT, idle, then=[will_check], everyone=OVERTAKE, kind=OUTSIDE),
    Step("retire_threadless: stands in for it", A.GIVE_BACK, then=[leaving], other=(beginning, None), kind=OUTSIDE),
    Step("retire_threadless: gives up its place", A.LOWER_COUNT, leaving, then=[will_check], everyone=OVERTAKE),
]

RAISE = {maximum: maximum + 1, ceiling: ceiling + 1}
RESIZE = [
    Step("make: the pool has a maximum", A.CREATE, when=[demand == 0], sets=RAISE, kind=OUTSIDE),
    *(
        Step(name, A.RAISE_MAXIMUM, at, then=[will_check], sets=RAISE, everyone=OVERTAKE, kind=OUTSIDE)
        for name, at in [("reconfigure: raises the maximum", None), ("reconfigure: raises it further", will_check)]
    ),
    Step(
        "reconfigure: lowers the maximum",
        A.LOWER_MAXIMUM,
        when=[maximum > 0],
        sets={maximum: maximum - 1},
        kind=OUTSIDE,
    ),
]

SYSTEM = System(
    name="growth",
    shared=[queued, maximum, ceiling, out_of_threads],
    locations=locations,
    steps=[*TASKS, *CHECK, *WORKERS, *RESIZE],
    accesses=Access,
    ignorable=[A.READ_CTL, *LAST_READS],
    visible={"count": count, "queued": queued, "demand": demand},
)

# ---- The claims ----

INVARIANT = {
    "Every variable is in its range.": all_of(
        *(variable >= 0 for variable in (*SYSTEM.shared, *locations)), out_of_threads <= 1, count <= ceiling
    ),
    "While the pool needs a worker, some thread will check, and has not been overtaken.": implies(
        all_of(needs_a_worker, out_of_threads == 0), some(offering, will_check, checking, starting, beginning, leaving)
    ),
}

AT_REST = {
    "growth_follows_demand: at rest a task waits only if the maximum are busy, or no thread is to be had": implies(
        queued > 0, any_of(busy >= maximum, out_of_threads == 1)
    ),
}

PROGRESS = Progress(
    measures=[offering, queued, leaving, ceiling - count],
    phases=[queued >= 0],
    is_retry=lambda step: step.access == Access.LOSE_SWAP,
    writes=[Access.RESERVE],
)

PROOF = Proof(SYSTEM, INVARIANT, PROGRESS, AT_REST)
