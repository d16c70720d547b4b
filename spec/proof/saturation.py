"""When a threads_first pool is saturated (src/tpe/detail/pool/server/admissions.h), and what is proved of that.

try_admit computes with the numbers that it has read, and a location cannot hold a number. So this system watches one
call of execute, access by access, and has a variable for each of its locals. That call may be any, so what is proved of
it holds of all. The others, however many, may admit a task at any time, and may store in last_read any number up to
discharged. The watched call is shown to do no more than that. The maximum and the capacity may change at any time.

It assumes that the 64-bit counters do not wrap, and that the queue is a built-in one: a custom container may refuse a
task that has been admitted. An unlimited capacity is one that is never reached. Whether a future is done only after its
task has been discharged is left out.
"""

import enum

from spec.proof.system import Kind, Locations, Progress, Proof, Step, StepClaim, System
from spec.proof.terms import TRUE, Term, all_of, implies, larger, smaller, some, total

OUTSIDE = Kind.OUTSIDE
Changes = dict[Term, Term | int]

# ---- Shared state ----

admitted, discharged, last_read = Term("admitted"), Term("discharged"), Term("last_read")
maximum, capacity = Term("maximum"), Term("capacity")
unfinished = admitted - discharged

# The locals of the watched call.
its_limit, its_admitted, its_discharged = Term("its_limit"), Term("its_admitted"), Term("its_discharged")

# The rest are for the claims only. The extremes are those since the watched call began.
was_called, was_admitted, was_saturated = Term("was_called"), Term("was_admitted"), Term("was_saturated")
least = {maximum: Term("least_maximum"), capacity: Term("least_capacity")}
most = {maximum: Term("most_maximum"), capacity: Term("most_capacity")}
most_unfinished = Term("most_unfinished")
least_limit, most_limit = total(*least.values()), total(*most.values())

# ---- Where the watched call can be, by its next access ----

locations = Locations()
location = locations.new

reads_capacity = location("reads_capacity")
reads_maximum = location("reads_maximum")
reads_admitted = location("reads_admitted")
reads_last_read = location("reads_last_read")
reads_discharged = location("reads_discharged")
storing = location("storing")
swapping = location("swapping")
refusing = location("refusing")  # try_admit has said no

knowing_the_limit = [reads_admitted, reads_last_read, reads_discharged, storing, swapping, refusing]

# ---- Where a task can be, from its admission until it is discharged ----

offered = location("offered")  # its caller has yet to queue it
queued = location("queued")
running = location("running")  # a worker has it
removed = location("removed")  # it has left the queue, and will not run


class Access(enum.Enum):
    # By the watched call.
    CALL_EXECUTE = enum.auto()
    READ_CAPACITY = enum.auto()
    READ_SIZES = enum.auto()
    READ_ADMITTED = enum.auto()
    READ_LAST_READ = enum.auto()
    READ_DISCHARGED = enum.auto()
    STORE_LAST_READ = enum.auto()
    ADMIT = enum.auto()
    LOSE_SWAP = enum.auto()
    REJECT_AS_SATURATED = enum.auto()
    REJECT = enum.auto()

    # By the other calls. A store is of discharged, less one for each AGE_LAST_READ that follows.
    ADMIT_ANOTHER = enum.auto()
    REFRESH_LAST_READ = enum.auto()
    AGE_LAST_READ = enum.auto()

    ENQUEUE = enum.auto()
    DEQUEUE = enum.auto()
    REMOVE = enum.auto()
    DISCHARGE = enum.auto()

    # By one. A larger change is several in a row.
    RAISE_MAXIMUM = enum.auto()
    LOWER_MAXIMUM = enum.auto()
    RAISE_CAPACITY = enum.auto()
    LOWER_CAPACITY = enum.auto()


A = Access

# ---- The steps ----


def difference(gone: Term) -> Term:
    return its_admitted - smaller(its_admitted, gone)


BEGIN: Changes = {was_called: 1, most_unfinished: unfinished}
BEGIN |= {extreme[size]: size for extreme in (least, most) for size in (maximum, capacity)}
ADMIT: Changes = {admitted: admitted + 1, most_unfinished: larger(most_unfinished, unfinished + 1)}

READ_THE_LIMIT = [
    Step("execute: is called", A.CALL_EXECUTE, None, [was_called == 0], [reads_capacity], BEGIN, kind=OUTSIDE),
    Step(
        "accept_threads_first: reads the capacity",
        A.READ_CAPACITY,
        reads_capacity,
        then=[reads_maximum],
        sets={its_limit: capacity},
    ),
    Step(
        "accept_threads_first: reads the maximum",
        A.READ_SIZES,
        reads_maximum,
        then=[reads_admitted],
        sets={its_limit: its_limit + maximum},
    ),
    # The state never falls, as pool.py proves, so the second read of ctl cannot make this "saturated".
    Step("accept_threads_first: sees a shutdown", A.REJECT, reads_admitted, kind=OUTSIDE),
]

READ_ADMITTED: Changes = {its_admitted: admitted}
TRY_ADMIT = [
    Step("try_admit: reads admitted", A.READ_ADMITTED, reads_admitted, then=[reads_last_read], sets=READ_ADMITTED),
    Step(
        "try_admit: sees room at once",
        A.READ_LAST_READ,
        reads_last_read,
        [difference(last_read) < its_limit],
        [swapping],
    ),
    Step(
        "try_admit: seems to be full",
        A.READ_LAST_READ,
        reads_last_read,
        [difference(last_read) >= its_limit],
        [reads_discharged],
    ),
    Step("try_admit: is full", A.READ_DISCHARGED, reads_discharged, [difference(discharged) >= its_limit], [refusing]),
    Step(
        "try_admit: sees room after all",
        A.READ_DISCHARGED,
        reads_discharged,
        [difference(discharged) < its_limit],
        [storing],
        sets={its_discharged: discharged},
    ),
    Step(
        "try_admit: stores what it read", A.STORE_LAST_READ, storing, then=[swapping], sets={last_read: its_discharged}
    ),
    Step(
        "try_admit: wins the swap",
        A.ADMIT,
        swapping,
        [admitted == its_admitted],
        sets={**ADMIT, was_admitted: was_admitted + 1},
        other=(None, offered),
    ),
    Step(
        "try_admit: loses the swap", A.LOSE_SWAP, swapping, [admitted != its_admitted], [reads_last_read], READ_ADMITTED
    ),
    Step(
        "refuse_for_lack_of_room: as saturated",
        A.REJECT_AS_SATURATED,
        refusing,
        sets={was_saturated: was_saturated + 1},
    ),
    Step("refuse_for_lack_of_room: for a shutdown or a failed start", A.REJECT, refusing, kind=OUTSIDE),
]

OTHER_CALLS = [
    Step("try_admit: admits another task", A.ADMIT_ANOTHER, then=[offered], sets=ADMIT, kind=OUTSIDE),
    Step("try_admit: another call stores", A.REFRESH_LAST_READ, sets={last_read: discharged}, kind=OUTSIDE),
    Step(
        "try_admit: what it stores is stale",
        A.AGE_LAST_READ,
        when=[last_read > 0],
        sets={last_read: last_read - 1},
        kind=OUTSIDE,
    ),
]

DISCHARGE: Changes = {discharged: discharged + 1}
TASKS = [
    Step("offer_or_discharge: queues the task", A.ENQUEUE, offered, then=[queued]),
    Step(
        "offer_or_discharge: it is refused, or its future is done", A.DISCHARGE, offered, sets=DISCHARGE, kind=OUTSIDE
    ),
    Step("take: a worker gets the task", A.DEQUEUE, queued, then=[running], kind=OUTSIDE),
    Step("on_finished: it is cancelled in the queue", A.DISCHARGE, queued, sets=DISCHARGE, kind=OUTSIDE),
    Step("finish: it has run, or expired", A.DISCHARGE, running, sets=DISCHARGE, kind=OUTSIDE),
    Step("on_tasks_removed: it has left the queue", A.REMOVE, queued, then=[removed], kind=OUTSIDE),
    Step("on_removed: discharges the task", A.DISCHARGE, removed, sets=DISCHARGE),
]


def resizing(function: str, size: Term, up: Access, down: Access) -> list[Step]:
    rise: Changes = {size: size + 1, most[size]: larger(most[size], size + 1)}
    fall: Changes = {size: size - 1, least[size]: smaller(least[size], size - 1)}
    return [
        Step(f"{function}: the {size.head} rises", up, sets=rise, kind=OUTSIDE),
        Step(f"{function}: the {size.head} falls", down, when=[size > 0], sets=fall, kind=OUTSIDE),
    ]


SYSTEM = System(
    name="saturation",
    shared=[
        *(admitted, discharged, last_read, maximum, capacity),
        *(its_limit, its_admitted, its_discharged),
        *(was_called, was_admitted, was_saturated, *least.values(), *most.values(), most_unfinished),
    ],
    locations=locations,
    steps=[
        *READ_THE_LIMIT,
        *TRY_ADMIT,
        *OTHER_CALLS,
        *TASKS,
        *resizing("reconfigure", maximum, A.RAISE_MAXIMUM, A.LOWER_MAXIMUM),
        *resizing("set_queue_capacity", capacity, A.RAISE_CAPACITY, A.LOWER_CAPACITY),
    ],
    accesses=Access,
    ignorable=[A.READ_CAPACITY, A.READ_SIZES, A.READ_ADMITTED, A.READ_DISCHARGED, A.REJECT],
    visible={"admitted": admitted, "discharged": discharged, "last_read": last_read},
)

# ---- The claims ----


def between(low: Term, value: Term, high: Term) -> Term:
    return all_of(low <= value, value <= high)


INVARIANT = {
    "Every variable is in its range, and one call is watched.": all_of(
        *(variable >= 0 for variable in (*SYSTEM.shared, *locations)),
        between(total(reads_capacity, reads_maximum, *knowing_the_limit), was_called, Term("1")),
    ),
    "The counters differ by the tasks that have yet to be discharged.": unfinished
    == total(offered, queued, running, removed),
    "No copy of a counter is ahead of it.": all_of(
        last_read <= discharged, its_discharged <= discharged, its_admitted <= admitted
    ),
    "The extremes bound the present values.": all_of(
        *(between(least[size], size, most[size]) for size in (maximum, capacity)), unfinished <= most_unfinished
    ),
    "The extremes bound the call's limit.": all_of(
        implies(some(reads_maximum), between(least[capacity], its_limit, most[capacity])),
        implies(some(*knowing_the_limit), between(least_limit, its_limit, most_limit)),
    ),
    "A call that has seen room has it, unless it will lose its swap.": implies(
        some(storing, swapping), its_admitted - discharged < its_limit
    ),
    "A call that is refused has met its limit.": implies(some(refusing), most_unfinished >= its_limit),
}


def only_if(outcome: Term, condition: Term) -> StepClaim:
    return lambda after: implies(after(outcome) > outcome, condition)


# If the sizes do not change during the call, least_limit and most_limit are both maximum + capacity.
OF_EVERY_STEP = {
    "saturation_is_exact: a task is admitted only while fewer than maximum + capacity are unfinished,"
    " each at its greatest during the call": only_if(was_admitted, unfinished < most_limit),
    "saturation_is_exact: a task is rejected as saturated only if maximum + capacity were unfinished during the call,"
    " each at its least": only_if(was_saturated, most_unfinished >= least_limit),
}

AT_REST = {
    "saturation_is_exact: at rest only tasks that are queued or running count": unfinished == queued + running,
}

PROGRESS = Progress(measures=[], phases=[TRUE], is_retry=lambda step: step.access == A.LOSE_SWAP, writes=[A.ADMIT])

PROOF = Proof(SYSTEM, INVARIANT, PROGRESS, AT_REST, of_every_step=OF_EVERY_STEP)
