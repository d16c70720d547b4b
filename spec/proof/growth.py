"""How a pool grows under threads_first (src/tpe/detail/pool/server/server.cc), and what is proved of that.

It is about a pool below STOP, with any number of threads and a maximum that may change. Tasks may run for ever. Unlike
the other two systems, this one is coarser than one step for each access, and no test ties it to the code.

A check, which is try_to_grow with its reservation, reads the count, the maximum, the queue and the two counters of
Admissions, one after another. Its answer can be a wrong "no" only if, meanwhile, a task was admitted or queued, the
count fell, or the maximum rose. Each of those steps marks every check under way as overtaken, and such a check may give
up for no reason. So whoever overtakes must check afterwards, and the proof shows that this is enough.
"""

import enum

from spec.proof.system import Kind, Locations, Progress, Proof, Step, System
from spec.proof.terms import Term, all_of, any_of, implies, negation, some, total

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
discharging = location("discharging")  # it has a task that will not run, and that still counts as unfinished
will_check = location("will_check")
checking = location("checking")
overtaken = location("overtaken")
starting = location("starting")  # it holds a place for a worker that has yet to begin
idle = location("idle")
busy = location("busy")  # a worker, until its task is discharged

count = total(starting, idle, busy)
unfinished = total(offering, queued, busy, discharging)
needs_a_worker = all_of(queued > 0, count < maximum, count < unfinished)


class Access(enum.Enum):
    RESERVE = enum.auto()
    LOSE_SWAP = enum.auto()
    OTHER = enum.auto()


OTHER = Access.OTHER
OVERTAKE: dict[Term, Term | int] = {checking: 0, overtaken: overtaken + checking}
TAKE_ONE = {queued: queued - 1}

# ---- The steps ----

TASKS = [
    Step("accept_threads_first: admits a task", OTHER, then=[offering], sets=OVERTAKE, kind=OUTSIDE),
    Step("queue_and_grow: queues the task", OTHER, offering, then=[will_check], sets={**OVERTAKE, queued: queued + 1}),
    Step("queue_and_grow: is refused", OTHER, offering, then=[discharging, will_check], kind=OUTSIDE),
    Step(
        "withdraw: takes the task back",
        OTHER,
        will_check,
        [queued > 0],
        [discharging, will_check],
        sets=TAKE_ONE,
        kind=OUTSIDE,
    ),
    Step("drop: a task is removed", OTHER, when=[queued > 0], then=[discharging], sets=TAKE_ONE, kind=OUTSIDE),
    Step("on_removed: discharges it", OTHER, discharging),
    Step("take: gets a task", OTHER, idle, [queued > 0], [busy], sets=TAKE_ONE),  # as wake_up.py proves
    Step("on_finished: the task has run, or expired", OTHER, busy, then=[idle], kind=OUTSIDE),
]

CHECK = [
    Step("try_to_grow: begins", OTHER, will_check, then=[checking]),
    Step("try_to_grow: sees no need", OTHER, checking, [negation(needs_a_worker)]),
    Step("try_to_grow: is misled", OTHER, overtaken),
    *(
        Step(
            "reserve_worker: wins a place",
            Access.RESERVE,
            at,
            [count < ceiling],
            [starting],
            sets={out_of_threads: 0},
        )
        for at in (checking, overtaken)
    ),
    Step("reserve_worker: loses the swap", Access.LOSE_SWAP, checking, then=[will_check]),
    # By a prestart, or by one of the JDK's rules. Nothing here counts on it.
    Step("add_helper: is called for another reason", OTHER, then=[overtaken], kind=OUTSIDE),
]

WORKERS = [
    Step("run_worker: begins", OTHER, starting, then=[will_check, idle]),
    Step("roll_back: after a failed start", OTHER, starting, sets={**OVERTAKE, out_of_threads: 1}, kind=OUTSIDE),
    Step("exit_worker: gives up its place", OTHER, idle, then=[will_check], sets=OVERTAKE, kind=OUTSIDE),
]

RAISE = {**OVERTAKE, maximum: maximum + 1, ceiling: ceiling + 1}
RESIZE = [
    Step("reconfigure: raises the maximum", OTHER, then=[will_check], sets=RAISE, kind=OUTSIDE),
    Step("reconfigure: lowers the maximum", OTHER, when=[maximum > 0], sets={maximum: maximum - 1}, kind=OUTSIDE),
]

SYSTEM = System(
    name="growth",
    shared=[queued, maximum, ceiling, out_of_threads],
    locations=locations,
    steps=[*TASKS, *CHECK, *WORKERS, *RESIZE],
    accesses=Access,
    ignorable=[],
    visible={},
)

# ---- The claims ----

INVARIANT = {
    "Every variable is in its range.": all_of(
        *(variable >= 0 for variable in (*SYSTEM.shared, *locations)), out_of_threads <= 1, count <= ceiling
    ),
    "While the pool needs a worker, some thread will check, and has not been overtaken.": implies(
        all_of(needs_a_worker, out_of_threads == 0), some(offering, will_check, checking, starting)
    ),
}

AT_REST = {
    "growth_follows_demand: at rest a task waits only if the maximum are busy, or no thread is to be had": implies(
        queued > 0, any_of(busy >= maximum, out_of_threads == 1)
    ),
}

PROGRESS = Progress(
    measures=[offering, queued, ceiling - count],
    phases=[queued >= 0],
    is_retry=lambda step: step.access == Access.LOSE_SWAP,
    writes=[Access.RESERVE],
)

PROOF = Proof(SYSTEM, INVARIANT, PROGRESS, AT_REST)
