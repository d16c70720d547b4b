"""The algorithm of src/tpe/detail/pool/pool.cc, for any number of threads and tasks. pool_claims.py has the claims.

It allows all that the code does, and more. The sizes are left out, so a comparison with core or the maximum may go
either way, which covers every size and live resizing; only "the maximum is at least 1" is used. The queue is a number
of tasks, in any order, and may refuse any offer. A swap may always lose, and may win after ctl has changed and changed
back. A worker that waits beside a queued task is sure to wake, which is what wake_up.py proves.

That freedom already covers threads_first, a capacity that changes, and removal on cancel. Drain and expiry need steps
of their own. A port of the JDK can skip those, in the last section, and whatever mentions is_draining or the main lock.
"""

import enum

from spec.proof.system import Kind, Locations, Step, System
from spec.proof.terms import Term, any_of, none, some

OUTSIDE, USER = Kind.OUTSIDE, Kind.USER

# ---- Shared state ----

RUNNING, SHUTDOWN, STOP, TIDYING, TERMINATED = range(5)
CAPACITY = 2**29 - 1

state, count = Term("state"), Term("count")  # the ctl word
accepted = Term("accepted")  # queued tasks that no caller is going to withdraw
is_draining = Term("is_draining")  # 1 if drain(), and not shutdown(), is what shuts the pool down

# These two are for the claims only.
out_of_threads = Term("out_of_threads")  # 1 if a thread has failed to start, and none has been tried for since
hook_calls = Term("hook_calls")

# ---- Where a thread can be ----

locations = Locations()
location = locations.new

admitting = location("admitting")  # in execute, with its task in hand
saw_running = location("saw_running")  # the same, having read RUNNING, or that it may submit to a draining pool
confirming = location("confirming")  # its task is in the queue, and it has yet to read ctl again
withdrawing = location("withdrawing")  # its task is in the queue, and it has read that the pool is shut down

owes_helper = location("owes_helper")  # about to add a helper, which is a worker with no first task
adding = location("adding")  # in add_helper, about to read ctl
adding_looks = location("adding_looks")  # it has read SHUTDOWN, and will look at the queue
reserving = location("reserving")  # about to swap in a count that is one higher
starting_first = location("starting_first")  # it holds a place for a worker with a first task
starting_helper = location("starting_helper")  # it holds a place for a helper
turned_away = location("turned_away")  # it holds a place, and has found the pool stopped

has_first_task = location("has_first_task")  # a worker, whose thread may have yet to begin
has_task = location("has_task")  # a worker, with a task from the queue
running = location("running")
looping = location("looping")  # at the top of get_task's loop, about to clear its interrupt flag

# Once a worker has cleared its flag, the flag matters. So these are pairs: flag down, flag up.
reading = location("reading"), location("reading_interrupted")  # about to read ctl
looking = location("looking"), location("looking_interrupted")  # it has read SHUTDOWN, and will look at the queue
waiting = location("waiting"), location("waiting_interrupted")  # it believes that there may be work
DOWN, UP = 0, 1

leaving = location("leaving")  # about to lower the count
deregistering = location("deregistering")  # it has lowered the count, and is still on the list of workers
replacing = location("replacing")  # about to ask whether it needs a replacement
replacing_looks = location("replacing_looks")  # it has read a count of 0, and will look at the queue

giving_back = location("giving_back")  # it stands in for a worker whose thread never came, and has its first task
gave_back = location("gave_back")  # the same, with that task in the queue, and it has yet to read ctl

shutting_down = location("shutting_down")
stopping = location("stopping")
handing_back = location("handing_back")  # in shutdown_now, which has yet to empty the queue

trying = location("trying")  # about to read ctl in try_terminate
saw_no_worker = location("saw_no_worker")  # it has read SHUTDOWN and a count of 0, and will look at the queue
saw_a_worker = location("saw_a_worker")  # the same, with a count above 0
waking_one = location("waking_one")  # about to interrupt one idle worker
tidying = location("tidying")  # about to swap in TIDYING
in_hook = location("in_hook")

# In tidy_after_drain, with the main lock. Its other holders do in one step all that matters here.
rereading = location("rereading")  # about to read ctl again
looking_again = location("looking_again")  # it has read SHUTDOWN and a count of 0 again, and will look at the queue
tidying_locked = location("tidying_locked")  # about to swap in TIDYING
holding_the_main_lock = [rereading, looking_again, tidying_locked]
main_lock_is_free = none(*holding_the_main_lock)

# A thread stays at these three locations only while its task is in the queue, so it stands for that task.
queued = accepted + confirming + withdrawing + gave_back

idle = [reading[DOWN], looking[DOWN], waiting[DOWN]]
interrupted = [reading[UP], looking[UP], waiting[UP]]
with_a_first_task = [has_first_task, giving_back, gave_back]
busy = [*with_a_first_task, has_task, running, looping]  # the last includes a helper whose thread has yet to begin
registered = [*idle, *interrupted, *busy, leaving, deregistering]
holding_a_place = [starting_first, starting_helper, turned_away, *idle, *interrupted, *busy, leaving]


# ---- What a thread can do to shared state ----


class Access(enum.Enum):
    CALL_EXECUTE = enum.auto()
    CALL_ADD_HELPER = enum.auto()
    CALL_SHUTDOWN = enum.auto()
    CALL_SHUTDOWN_NOW = enum.auto()
    REJECT = enum.auto()

    READ_CTL = enum.auto()
    SWAP = enum.auto()
    LOSE_SWAP = enum.auto()
    LOWER_COUNT = enum.auto()
    LOWER_COUNT_AFTER_FAILURE = enum.auto()
    STORE_CTL = enum.auto()

    LOOK_AT_QUEUE = enum.auto()
    ENQUEUE = enum.auto()
    HAND_OFF = enum.auto()
    DEQUEUE = enum.auto()
    WITHDRAW = enum.auto()
    REMOVE = enum.auto()
    LOCK_LANES = enum.auto()

    REGISTER_WORKER = enum.auto()
    DEREGISTER_WORKER = enum.auto()
    GIVE_BACK = enum.auto()
    LOOK_AT_WORKERS = enum.auto()
    INTERRUPT = enum.auto()
    FIND_FLAG_DOWN = enum.auto()
    CLEAR_FLAG = enum.auto()
    FINISH_TASK = enum.auto()
    THROW_FROM_TASK = enum.auto()
    TIME_OUT = enum.auto()

    SET_DRAINING = enum.auto()
    EXPIRE = enum.auto()


A = Access
READ, LOOK = A.READ_CTL, A.LOOK_AT_QUEUE
IGNORABLE = [A.REJECT, READ, LOOK, A.LOCK_LANES, A.LOOK_AT_WORKERS, A.FIND_FLAG_DOWN]

RESERVE: dict[Term, Term | int] = {count: count + 1, out_of_threads: 0}


def taking_a_task(name: str, access: Access, at: Term | None, then: list[Term], kind: Kind = Kind.SURE) -> list[Step]:
    """Any one task leaves the queue. If its caller was still answerable for it, that caller has nothing more to do."""
    return [
        Step(name, access, at, [accepted > 0], then, sets={accepted: accepted - 1}, kind=kind),
        Step(name, access, at, then=then, other=(confirming, None), kind=kind),
        Step(name, access, at, then=then, other=(withdrawing, None), kind=kind),
        Step(name, access, at, then=then, other=(gave_back, leaving), kind=kind),
    ]


def interrupting(name: str, at: Term | None, kind: Kind = Kind.SURE) -> list[Step]:
    """Any one registered worker's flag goes up. That is nothing to one that has yet to clear it, or is leaving."""
    moves = [(worker[DOWN], worker[UP]) for worker in (reading, looking, waiting)]
    return [
        *(Step(name, A.INTERRUPT, at, other=move, kind=kind) for move in moves),
        Step(name, A.INTERRUPT, at, [some(*interrupted, *busy, leaving, deregistering)], kind=kind),
    ]


# ---- Execute ----

# The admission rule. Having read RUNNING, a caller may reserve, offer or reject, for any reason and in any order.
ADMISSION = [
    Step("execute: is called", A.CALL_EXECUTE, then=[admitting], kind=OUTSIDE),
    Step("try_to_accept: reads RUNNING", READ, admitting, [state == RUNNING], [saw_running]),
    Step(
        "reserve_worker: wins a place for a first task",
        A.SWAP,
        saw_running,
        [state == RUNNING, count < CAPACITY],
        [starting_first],
        sets=RESERVE,
    ),
    Step("reserve_worker: loses the swap for a first task", A.LOSE_SWAP, saw_running, then=[admitting]),
    Step("offer: queues the task", A.ENQUEUE, saw_running, then=[confirming]),
    *(Step("offer: hands the task to a worker", A.HAND_OFF, saw_running, other=(at, has_task)) for at in waiting),
    *(Step("try_to_accept: refuses the task", A.REJECT, at) for at in (admitting, saw_running)),
]

ACCEPT = {accepted: accepted + 1}
CONFIRM_QUEUED = [
    Step("confirm_queued: sees a worker", READ, confirming, [state == RUNNING, count > 0], sets=ACCEPT),
    Step(
        "confirm_queued: sees no worker", READ, confirming, [state == RUNNING, count == 0], [owes_helper], sets=ACCEPT
    ),
    Step("confirm_queued: sees a shutdown", READ, confirming, [state > RUNNING], [withdrawing]),
    Step("withdraw: takes the task back", A.WITHDRAW, withdrawing, then=[trying]),
    Step(
        "withdraw: takes back a task for which no thread starts",
        A.WITHDRAW,
        when=[accepted > 0],
        then=[trying],
        sets={accepted: accepted - 1},
        kind=OUTSIDE,
    ),
]

# ---- Add a worker ----

ADD_HELPER = [
    Step("add_helper: is called by a thread that owes one", A.CALL_ADD_HELPER, owes_helper, then=[adding]),
    Step("add_helper: is called to prestart, grow or try again", A.CALL_ADD_HELPER, then=[adding], kind=OUTSIDE),
    Step("reserve_worker: sees STOP", READ, adding, [state >= STOP]),
    Step("reserve_worker: sees the count at its limit", READ, adding, [state < STOP, count > 0]),
    Step("reserve_worker: sees RUNNING", READ, adding, [state == RUNNING], [reserving]),
    Step("reserve_worker: sees SHUTDOWN", READ, adding, [state == SHUTDOWN], [adding_looks]),
    Step("reserve_worker: finds the queue empty", LOOK, adding_looks, [queued == 0]),
    Step("reserve_worker: finds a task", LOOK, adding_looks, [queued > 0], [reserving]),
    Step(
        "reserve_worker: wins a place for a helper",
        A.SWAP,
        reserving,
        [state < STOP, count < CAPACITY],
        [starting_helper],
        sets=RESERVE,
    ),
    Step("reserve_worker: loses the swap", A.LOSE_SWAP, reserving, then=[adding]),
]

FAIL: dict[Term, Term | int] = {count: count - 1, out_of_threads: 1}
MAY_REGISTER = [state < STOP, main_lock_is_free]
START_WORKER = [
    Step(
        "register_worker: with a first task",
        A.REGISTER_WORKER,
        starting_first,
        MAY_REGISTER,
        other=(None, has_first_task),
    ),
    Step("register_worker: a helper", A.REGISTER_WORKER, starting_helper, MAY_REGISTER, other=(None, looping)),
    Step("register_worker: turns a first task away", READ, starting_first, [state >= STOP], [turned_away]),
    Step("register_worker: turns a helper away", READ, starting_helper, [state >= STOP], [turned_away]),
    Step("roll_back: after being turned away", A.LOWER_COUNT, turned_away, then=[trying], sets={count: count - 1}),
    *(
        Step("roll_back: after a failed start", A.LOWER_COUNT_AFTER_FAILURE, at, then=then, sets=FAIL, kind=OUTSIDE)
        for at, then in [(starting_first, [trying, admitting]), (starting_helper, [trying])]
    ),
]

# ---- Run a worker ----

CLEARING = (A.FIND_FLAG_DOWN, A.CLEAR_FLAG)

RUN_TASK = [
    *(
        Step("run_task: clears the flag and starts", access, at, then=[running])
        for access in CLEARING
        for at in (has_first_task, has_task)
    ),
    Step("run_task: the task returns", A.FINISH_TASK, running, then=[looping], kind=USER),
    Step("run_task: the task throws", A.THROW_FROM_TASK, running, then=[leaving], kind=USER),
]


def get_task(flag: int) -> list[Step]:
    reads, looks, waits = reading[flag], looking[flag], waiting[flag]
    return [
        Step("get_task: sees RUNNING", READ, reads, [state == RUNNING], [waits]),
        Step("get_task: sees SHUTDOWN", READ, reads, [state == SHUTDOWN], [looks]),
        Step("get_task: sees STOP", READ, reads, [state >= STOP], [leaving]),
        Step("get_task: finds a task", LOOK, looks, [queued > 0], [waits]),
        Step("get_task: finds the queue empty", LOOK, looks, [queued == 0], [leaving]),
        *taking_a_task("take: gets a task", A.DEQUEUE, waits, [has_task]),
        Step("take: times out", A.TIME_OUT, waits, then=[looping], kind=OUTSIDE),
        # A worker is surplus only after a time-out or a resize.
        Step(
            "get_task: retires as surplus", A.SWAP, waits, then=[deregistering], sets={count: count - 1}, kind=OUTSIDE
        ),
        Step("get_task: loses the swap", A.LOSE_SWAP, waits, then=[looping], kind=OUTSIDE),
    ]


GET_TASK = [
    *(Step("get_task: clears the flag", access, looping, then=[reading[DOWN]]) for access in CLEARING),
    *get_task(DOWN),
    *get_task(UP),
    Step("take: is interrupted", A.CLEAR_FLAG, waiting[UP], then=[reading[DOWN]]),
]

EXIT_WORKER = [
    Step("exit_worker: gives up its place", A.LOWER_COUNT, leaving, then=[deregistering], sets={count: count - 1}),
    Step("exit_worker: deregisters", A.DEREGISTER_WORKER, deregistering, then=[trying, replacing]),
    Step("needs_replacement: sees STOP", READ, replacing, [state >= STOP]),
    Step("needs_replacement: after a throw, or below core", READ, replacing, [state < STOP], [owes_helper]),
    Step("needs_replacement: sees a worker", READ, replacing, [state < STOP, count > 0]),
    Step("needs_replacement: sees no worker", READ, replacing, [state < STOP, count == 0], [replacing_looks]),
    Step("needs_replacement: finds the queue empty", LOOK, replacing_looks, [queued == 0]),
    Step("needs_replacement: finds a task", LOOK, replacing_looks, [queued > 0], [owes_helper]),
]

# A factory's thread may end without calling its body. If a second try fails, some other thread retires the worker.
RETIRE_THREADLESS = [
    Step("retire_threadless: a helper", A.GIVE_BACK, then=[leaving], other=(looping, None), kind=OUTSIDE),
    Step(
        "retire_threadless: with a first task",
        A.GIVE_BACK,
        then=[giving_back],
        other=(has_first_task, None),
        kind=OUTSIDE,
    ),
    Step("queue_again: queues the task", A.ENQUEUE, giving_back, then=[gave_back]),
    *(
        Step("queue_again: hands it over", A.HAND_OFF, giving_back, then=[leaving], other=(at, has_task))
        for at in waiting
    ),
    Step("queue_again: finds no room", A.REJECT, giving_back, then=[leaving]),
    Step("queue_again: sees no STOP", READ, gave_back, [state < STOP], [leaving], sets=ACCEPT),
    Step("queue_again: sees STOP", READ, gave_back, [state >= STOP], [withdrawing, leaving]),
]

# ---- Shut down ----

SHUT_DOWN = [
    Step("shutdown: is called", A.CALL_SHUTDOWN, then=[shutting_down], kind=OUTSIDE),
    Step("shutdown: advances", A.SWAP, shutting_down, [state < SHUTDOWN], [trying], sets={state: SHUTDOWN}),
    Step("shutdown: comes second", READ, shutting_down, [state >= SHUTDOWN], [trying]),
    Step("shutdown_now: is called", A.CALL_SHUTDOWN_NOW, then=[stopping], kind=OUTSIDE),
    Step("shutdown_now: advances", A.SWAP, stopping, [state < STOP], [handing_back], sets={state: STOP}),
    Step("shutdown_now: comes second", READ, stopping, [state >= STOP], [handing_back]),
    *(Step("advance_to: loses the swap", A.LOSE_SWAP, at, then=[at]) for at in (shutting_down, stopping)),
    *taking_a_task("shutdown_now: drains a task", A.REMOVE, handing_back, [handing_back]),
    *taking_a_task(
        "after_failed_drain: drops a task, for want of memory", A.REMOVE, handing_back, [trying, handing_back]
    ),
    Step("shutdown_now: has emptied the queue", LOOK, handing_back, [queued == 0], [trying]),
    # Nothing here counts on these.
    *interrupting("interrupt_idle: or interrupt_all, reaches a worker", None, OUTSIDE),
]

# ---- Remove: by remove, purge, take_next and a cancel, or by a close that has given up on starting a thread ----

REMOVE = [
    *taking_a_task("remove: takes a task out", A.REMOVE, None, [trying], OUTSIDE),
    Step("purge: finds nothing to take out", A.LOCK_LANES, then=[trying], kind=OUTSIDE),
    *taking_a_task("purge: takes out one more", A.REMOVE, trying, [trying], OUTSIDE),
]

# ---- Terminate ----

SWAP_CAN_WIN = [state >= SHUTDOWN, state <= STOP, count == 0]
TIDY: dict[Term, Term | int] = {state: TIDYING, hook_calls: hook_calls + 1}
TRY_TERMINATE = [
    Step("try_terminate: sees RUNNING", READ, trying, [state == RUNNING]),
    Step("try_terminate: sees TIDYING or later", READ, trying, [state >= TIDYING]),
    Step("try_terminate: sees SHUTDOWN and no worker", READ, trying, [state == SHUTDOWN, count == 0], [saw_no_worker]),
    Step("try_terminate: sees SHUTDOWN and a worker", READ, trying, [state == SHUTDOWN, count > 0], [saw_a_worker]),
    Step("try_terminate: sees STOP and no worker", READ, trying, [state == STOP, count == 0], [tidying]),
    Step("try_terminate: sees STOP and a worker", READ, trying, [state == STOP, count > 0], [waking_one]),
    *(Step("try_terminate: finds a task", LOOK, at, [queued > 0]) for at in (saw_no_worker, saw_a_worker)),
    Step("try_terminate: finds no task and no worker", LOOK, saw_no_worker, [queued == 0], [tidying]),
    Step("try_terminate: finds no task, but a worker", LOOK, saw_a_worker, [queued == 0], [waking_one]),
    # The code tries the first worker on the list. Here that may be any of them.
    *interrupting("interrupt_one_if_idle: interrupts it", waking_one),
    Step("interrupt_one_if_idle: finds it busy", A.LOOK_AT_WORKERS, waking_one, [some(*busy, leaving, deregistering)]),
    Step("interrupt_one_if_idle: finds the list empty", A.LOOK_AT_WORKERS, waking_one, [none(*registered)]),
    Step("try_terminate: wins the swap", A.SWAP, tidying, [is_draining == 0, *SWAP_CAN_WIN], [in_hook], sets=TIDY),
    Step("try_terminate: loses the swap", A.LOSE_SWAP, tidying, [is_draining == 0], [trying]),
    # A plain store, with no look at ctl. The proof shows that it overwrites nothing.
    Step("try_terminate: the hook has ended", A.STORE_CTL, in_hook, sets={state: TERMINATED, count: 0}, kind=USER),
]

# ---- Not in the JDK ----

# A task that submits is running meanwhile, and that is all that the proof needs to know of who the caller is. The flag
# cannot change after RUNNING, so reading it is no step of its own.
IS_OWN_TASK = [state == SHUTDOWN, is_draining == 1, running > 0]
DRAIN = [
    Step("shutdown: sets is_draining", A.SET_DRAINING, when=[state == RUNNING], sets={is_draining: 1}, kind=OUTSIDE),
    Step("accepts_tasks: lets an own task in", READ, admitting, IS_OWN_TASK, [saw_running]),
    Step(
        "reserve_worker: wins a place for an own task",
        A.SWAP,
        saw_running,
        [*IS_OWN_TASK, count < CAPACITY],
        [starting_first],
        sets=RESERVE,
    ),
    Step("confirm_queued: keeps an own task", READ, confirming, IS_OWN_TASK, sets=ACCEPT),
]

# Since the first look, a worker may have come, queued a task of its own, and gone, which leaves ctl as it was.
SEES_A_CHANGE = "tidy_after_drain: sees that ctl has changed"
TIDY_AFTER_DRAIN = [
    Step("tidy_after_drain: locks", A.LOOK_AT_WORKERS, tidying, [is_draining == 1, main_lock_is_free], [rereading]),
    Step(SEES_A_CHANGE, READ, rereading, [any_of(state > SHUTDOWN, count > 0)], [trying]),
    Step("tidy_after_drain: sees SHUTDOWN", READ, rereading, [state == SHUTDOWN, count == 0], [looking_again]),
    Step("tidy_after_drain: sees STOP", READ, rereading, [state == STOP, count == 0], [tidying_locked]),
    Step("tidy_after_drain: finds a task", LOOK, looking_again, [queued > 0], [trying]),
    Step("tidy_after_drain: finds the queue empty", LOOK, looking_again, [queued == 0], [tidying_locked]),
    Step("tidy_after_drain: wins the swap", A.SWAP, tidying_locked, SWAP_CAN_WIN, [in_hook], sets=TIDY),
    Step("tidy_after_drain: loses the swap", A.LOSE_SWAP, tidying_locked, then=[trying]),
]

EXPIRE = [
    Step("expire: the task does not start", A.EXPIRE, at, then=[looping], kind=OUTSIDE)
    for at in (has_first_task, has_task)
]

SYSTEM = System(
    name="pool",
    shared=[state, count, accepted, is_draining, out_of_threads, hook_calls],
    locations=locations,
    steps=[
        *ADMISSION,
        *CONFIRM_QUEUED,
        *ADD_HELPER,
        *START_WORKER,
        *RUN_TASK,
        *GET_TASK,
        *EXIT_WORKER,
        *RETIRE_THREADLESS,
        *SHUT_DOWN,
        *REMOVE,
        *TRY_TERMINATE,
        *DRAIN,
        *TIDY_AFTER_DRAIN,
        *EXPIRE,
    ],
    accesses=Access,
    ignorable=IGNORABLE,
    visible={"state": state, "count": count, "queued": queued},
)
