"""What is proved of pool.py, and the invariant that it follows from. docs/assurance/proofs.md tells the story."""

from spec.proof import pool as p
from spec.proof.pool import RUNNING, SHUTDOWN, STOP, TERMINATED, TIDYING, accepted, count, queued, state
from spec.proof.system import Progress, Proof, StepClaim
from spec.proof.terms import all_of, any_of, implies, none, some, term, total

# Each of these will read the count later, and add a worker if there is none and a task is queued.
will_add_a_worker = [
    p.deregistering,
    p.replacing,
    p.replacing_looks,
    p.owes_helper,
    p.adding,
    p.adding_looks,
    p.reserving,
]

# Each of these will read ctl afresh in try_terminate, or has read a count of 0 there.
will_try_to_terminate = [p.deregistering, p.handing_back, p.trying, p.saw_no_worker, p.tidying]
will_try_to_terminate += p.holding_the_main_lock

# Each of these holds a place, and will read the state before it next waits, or give the place up.
will_see_the_state = [p.starting_first, p.starting_helper, p.turned_away, *p.busy, *p.interrupted, p.leaving]
will_see_the_state += [p.reading[p.DOWN], p.looking[p.DOWN]]

will_wake_a_worker = [p.saw_a_worker, p.waking_one]

has_nothing_left_to_run = all_of(state >= SHUTDOWN, state <= STOP, queued == 0)

is_about_to_tidy = any_of(all_of(p.is_draining == 0, some(p.tidying)), some(p.tidying_locked))

INVARIANT = {
    "Every variable is in its range.": all_of(
        *(variable >= 0 for variable in (*p.SYSTEM.shared, *p.SYSTEM.locations)),
        state <= TERMINATED,
        count <= p.CAPACITY,
        p.out_of_threads <= 1,
        p.is_draining <= 1,
    ),
    "The count is the number of places held.": count == total(*p.holding_a_place),
    "What a thread has read of the state stays true.": all_of(
        implies(state < SHUTDOWN, none(p.saw_no_worker, p.tidying, *p.holding_the_main_lock)),
        implies(state < STOP, none(p.turned_away)),
    ),
    "One thread tidies, once, and no worker comes after it.": any_of(
        all_of(state < TIDYING, p.in_hook == 0, p.hook_calls == 0),
        all_of(state == TIDYING, p.in_hook == 1, p.hook_calls == 1, count == 0),
        all_of(state == TERMINATED, p.in_hook == 0, p.hook_calls == 1, count == 0),
    ),
    "An accepted task always has a keeper: a worker, or a thread that will add one.": implies(
        all_of(accepted > 0, state < STOP, p.out_of_threads == 0), some(count, *will_add_a_worker)
    ),
    "From STOP on, an accepted task has a thread that will drain it.": implies(
        all_of(accepted > 0, state >= STOP), some(p.handing_back)
    ),
    "Once a thread has seen no worker in a pool that is shut down, no first task can go back to the queue.": implies(
        all_of(p.is_draining == 0, some(p.saw_no_worker, p.tidying)), none(p.starting_first, *p.with_a_first_task)
    ),
    "In a drain, once a thread has seen no worker under the main lock, nobody is left to submit.": implies(
        some(p.looking_again, p.tidying_locked), count == total(p.starting_helper, p.turned_away)
    ),
    "Below STOP, a thread that is about to tidy has seen the last accepted task go.": implies(
        all_of(is_about_to_tidy, state < STOP), accepted == 0
    ),
    "Once there is nothing left to run, some thread carries the news.": implies(
        has_nothing_left_to_run, some(*will_try_to_terminate, *will_wake_a_worker, *will_see_the_state)
    ),
    "If there is no worker either, some thread will try to terminate.": implies(
        all_of(has_nothing_left_to_run, count == 0), some(*will_try_to_terminate)
    ),
}

# The one excuse, which the pool reports to on_error: there is no worker, as the latest attempt to start one failed.
has_no_thread_to_be_had = all_of(queued > 0, state < STOP, count == 0, p.out_of_threads == 1)

AT_REST = {
    "no_stranded_task: at rest the queue is empty, unless no thread is to be had": any_of(
        queued == 0, has_no_thread_to_be_had
    ),
    "no_stranded_task: at rest no thread holds a task, and the only threads inside are workers that wait": (
        total(*p.locations) == p.waiting[p.DOWN]
    ),
    "shutdown_terminates: at rest a pool that is shut down has terminated, unless no thread is to be had": implies(
        state > RUNNING, any_of(state == TERMINATED, has_no_thread_to_be_had)
    ),
}

ALWAYS = {
    "count_matches_workers: the count is the workers that hold a place": count == total(*p.holding_a_place),
    "ctl_packing: the count stays within its 29 bits": all_of(count >= 0, count <= p.CAPACITY),
    "terminates_at_zero_workers: from TIDYING on, no worker holds a place or runs a task": implies(
        state >= TIDYING, none(count, *p.holding_a_place)
    ),
    "terminated_once: the hook is called at most once, and once by TERMINATED": all_of(
        p.hook_calls <= 1, implies(state == TERMINATED, p.hook_calls == 1)
    ),
}

OF_EVERY_STEP: dict[str, StepClaim] = {
    "state_never_falls: no step lowers the state": lambda after: after(state) >= state,
    "no_worker_after_stop: from STOP on, no step reserves or registers a worker": lambda after: implies(
        state >= STOP, all_of(after(count) <= count, after(total(*p.registered)) <= total(*p.registered))
    ),
}

PROGRESS = Progress(
    measures=[total(p.admitting, p.saw_running, p.giving_back), queued, term(TERMINATED) - state],
    phases=[all_of(state == value, queue) for value in range(TERMINATED + 1) for queue in (queued == 0, queued > 0)],
    is_retry=lambda step: step.access == p.Access.LOSE_SWAP or step.name == p.SEES_A_CHANGE,
    writes=[p.Access.SWAP, p.Access.LOWER_COUNT, p.Access.STORE_CTL],
)

PROOF = Proof(p.SYSTEM, INVARIANT, PROGRESS, AT_REST, ALWAYS, OF_EVERY_STEP)
