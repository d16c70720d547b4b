"""Broken twins of the proved systems. Each is one slip, and names the theorem that it must break."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from spec.proof import growth as g
from spec.proof import pool as p
from spec.proof import pool_claims, wake_up_claims
from spec.proof import saturation as s
from spec.proof import wake_up as w
from spec.proof.system import Proof
from spec.proof.terms import TRUE, negation

POOL, WAKE_UP, GROWTH, SATURATION = pool_claims.PROOF, wake_up_claims.PROOF, g.PROOF, s.PROOF
NEVER = [negation(TRUE)]


@dataclasses.dataclass(frozen=True)
class Twin:
    name: str
    original: Proof
    breaks: str  # some words of the theorem
    changes: dict[str, dict[str, Any]]  # for each step, by name, its new fields
    script: Sequence[str] = ()  # the outside steps of a run that shows it, where a blind search would be slow

    def proof(self) -> Proof:
        steps = self.original.system.steps
        if unknown := set(self.changes) - {step.name for step in steps}:
            raise ValueError(f"the twin {self.name} changes steps that do not exist: {unknown}")
        changed = [dataclasses.replace(step, **self.changes.get(step.name, {})) for step in steps]
        return dataclasses.replace(self.original, system=dataclasses.replace(self.original.system, steps=changed))

    def theorem(self) -> str:
        (theorem,) = [name for name in self.original.theorem_names() if self.breaks in name]
        return theorem


STRANDS = "at rest the queue is empty"
HANGS = "shutdown_terminates"
SLEEPS = "parked beside a queued task"
WAITS = "growth_follows_demand"
OVERFILLS, REFUSES, LEAKS = "admitted only while", "rejected as saturated only if", "queued or running count"

EXECUTE, SHUT_DOWN, STOP = "execute: is called", "shutdown: is called", "shutdown_now: is called"
SET_FLAG = "shutdown: sets is_draining"
DRAIN = [SET_FLAG, SHUT_DOWN]
SUBMITS_IN_A_DRAIN = [EXECUTE, *DRAIN, EXECUTE]

TWINS = [
    # The JDK's two hangs.
    Twin(
        "jdk_check_under_lock",
        POOL,
        STRANDS,
        {
            "register_worker: with a first task": {"when": [p.state == p.RUNNING, p.main_lock_is_free]},
            "register_worker: turns a first task away": {"when": [p.state > p.RUNNING]},
        },
    ),
    Twin("jdk_take_next_does_not_terminate", POOL, HANGS, {"remove: takes a task out": {"then": []}}),
    Twin("no_helper_at_count_zero", POOL, STRANDS, {"confirm_queued: sees no worker": {"then": []}}),
    Twin("no_withdrawal", POOL, STRANDS, {"confirm_queued: sees a shutdown": {"then": [], "sets": p.ACCEPT}}),
    Twin("no_helper_in_shutdown", POOL, STRANDS, {"reserve_worker: sees SHUTDOWN": {"then": []}}),
    Twin("no_new_try_after_lost_swap", POOL, STRANDS, {"reserve_worker: loses the swap": {"then": []}}),
    Twin("no_replacement_for_late_task", POOL, STRANDS, {"needs_replacement: finds a task": {"then": []}}),
    Twin("no_drain", POOL, STRANDS, {"shutdown_now: has emptied the queue": {"when": []}}),
    Twin("terminate_ignores_queue", POOL, STRANDS, {"try_terminate: finds no task and no worker": {"when": []}}),
    Twin("task_given_back_after_the_drain", POOL, STRANDS, {"queue_again: sees no STOP": {"when": []}}),
    Twin("withdrawal_does_not_terminate", POOL, HANGS, {"withdraw: takes the task back": {"then": []}}),
    Twin("roll_back_does_not_terminate", POOL, HANGS, {"roll_back: after being turned away": {"then": []}}),
    Twin("exit_does_not_terminate", POOL, HANGS, {"exit_worker: deregisters": {"then": [p.replacing]}}),
    Twin("shutdown_does_not_terminate", POOL, HANGS, {"shutdown: advances": {"then": []}}),
    Twin("terminate_wakes_no_worker", POOL, HANGS, {"try_terminate: finds no task, but a worker": {"then": []}}),
    Twin("waits_on_after_an_interrupt", POOL, HANGS, {"take: is interrupted": {"then": [p.waiting[p.DOWN]]}}),
    Twin(
        "first_task_never_starts",
        POOL,
        "no thread holds a task",
        {"run_task: clears the flag and starts": {"when": NEVER}},
    ),
    Twin("state_can_fall", POOL, "state_never_falls", {"shutdown: advances": {"when": []}}),
    Twin("no_check_under_lock", POOL, "no_worker_after_stop", {"register_worker: a helper": {"when": []}}),
    Twin("roll_back_keeps_count", POOL, "count_matches_workers", {"roll_back: after being turned away": {"sets": {}}}),
    Twin("count_lowered_twice", POOL, "ctl_packing", {"get_task: retires as surplus": {"then": [p.leaving]}}),
    Twin("tidies_by_store", POOL, "terminated_once", {"try_terminate: wins the swap": {"when": []}}),
    Twin(
        "tidies_beside_a_worker",
        POOL,
        "terminates_at_zero_workers",
        {
            "try_terminate: sees STOP and no worker": {"when": [p.state == p.STOP]},
            "try_terminate: wins the swap": {"when": [p.state == p.STOP]},
        },
    ),
    # Drain and expiry.
    Twin(
        "no_second_look", POOL, STRANDS, {"tidy_after_drain: finds the queue empty": {"when": []}}, SUBMITS_IN_A_DRAIN
    ),
    Twin(
        "no_second_read",
        POOL,
        STRANDS,
        {"tidy_after_drain: sees SHUTDOWN": {"when": [p.state == p.SHUTDOWN]}},
        SUBMITS_IN_A_DRAIN,
    ),
    Twin(
        "second_look_without_the_lock",
        POOL,
        STRANDS,
        {"register_worker: a helper": {"when": [p.state < p.STOP]}},
        [*SUBMITS_IN_A_DRAIN, EXECUTE],
    ),
    Twin(
        "drain_tidies_as_shutdown_does",
        POOL,
        STRANDS,
        {"try_terminate: wins the swap": {"when": p.SWAP_CAN_WIN}},
        SUBMITS_IN_A_DRAIN,
    ),
    Twin("stop_is_taken_on_trust", POOL, STRANDS, {"tidy_after_drain: sees STOP": {"when": []}}, SUBMITS_IN_A_DRAIN),
    Twin(
        "drain_tidies_by_store",
        POOL,
        "terminates_at_zero_workers",
        {"tidy_after_drain: wins the swap": {"when": []}},
        [EXECUTE, *DRAIN],
    ),
    Twin("drain_never_tidies", POOL, HANGS, {"tidy_after_drain: locks": {"then": []}}),
    Twin("no_new_try_after_a_change", POOL, HANGS, {p.SEES_A_CHANGE: {"then": []}}),
    Twin("no_new_try_under_the_lock", POOL, HANGS, {"tidy_after_drain: loses the swap": {"then": []}}),
    Twin(
        "lock_is_kept_beside_a_task",
        POOL,
        STRANDS,
        {"tidy_after_drain: finds a task": {"when": NEVER}},
        SUBMITS_IN_A_DRAIN,
    ),
    Twin("outsider_is_kept", POOL, STRANDS, {"confirm_queued: keeps an own task": {"when": [p.is_draining == 1]}}),
    Twin(
        "own_task_gets_a_worker_after_stop",
        POOL,
        "no_worker_after_stop",
        {"reserve_worker: wins a place for an own task": {"when": [p.is_draining == 1, p.running > 0]}},
        [SET_FLAG, EXECUTE, EXECUTE, STOP],
    ),
    Twin("expiry_ends_the_worker", POOL, "count_matches_workers", {"expire: the task does not start": {"then": []}}),
    # Sleeping and waking.
    Twin("offer_wakes_nobody", WAKE_UP, SLEEPS, {"offer: pushes a task": {"then": []}}),
    Twin("sleeper_does_not_look_again", WAKE_UP, SLEEPS, {"sleep: finds the queue empty, and parks": {"when": []}}),
    Twin("scout_sleeps_on_duty", WAKE_UP, SLEEPS, {"sleep: resigns as the scout": {"sets": {}}}),
    Twin("scout_wakes_no_successor", WAKE_UP, SLEEPS, {"stand_down: finds a task": {"then": []}}),
    Twin("scout_forgets_earlier_offers", WAKE_UP, SLEEPS, {"sleep: sees no scout": {"then": [w.rising[w.PLAIN]]}}),
    Twin("leaving_sleeper_hides_the_rest", WAKE_UP, SLEEPS, {"remove_sleeper: was the last": {"when": []}}),
    Twin("lock_is_kept", WAKE_UP, "the only threads inside the queue", {"ensure_scout: unlocks": {"sets": {}}}),
    # Growth under threads_first.
    Twin("caller_does_not_grow", GROWTH, WAITS, {"queue_and_grow: queues the task": {"then": []}}),
    Twin("refusal_does_not_grow", GROWTH, WAITS, {"offer_or_discharge: is refused": {"then": []}}),
    Twin("withdrawal_does_not_grow", GROWTH, WAITS, {"withdraw: takes the task back": {"at": g.will_check}}),
    Twin("sequel_does_not_grow", GROWTH, WAITS, {"on_retained: user code follows the task": {"then": [g.busy]}}),
    Twin("new_worker_does_not_grow", GROWTH, WAITS, {"run_worker: begins, with a check": {"then": [g.idle]}}),
    Twin("leaver_does_not_grow", GROWTH, WAITS, {"exit_worker: gives up its place": {"then": []}}),
    Twin("stand_in_does_not_grow", GROWTH, WAITS, {"retire_threadless: gives up its place": {"then": []}}),
    Twin("raised_maximum_does_not_grow", GROWTH, WAITS, {"reconfigure: raises the maximum": {"then": []}}),
    Twin("growth_gives_up_after_lost_swap", GROWTH, WAITS, {"reserve_worker: loses the swap": {"then": []}}),
    # Saturation under threads_first.
    Twin("admits_by_blind_increment", SATURATION, OVERFILLS, {"try_admit: wins the swap": {"when": []}}),
    Twin(
        "admits_one_too_many",
        SATURATION,
        OVERFILLS,
        {"try_admit: sees room at once": {"when": [s.difference(s.last_read) <= s.its_limit]}},
    ),
    Twin("no_new_look_after_lost_swap", SATURATION, OVERFILLS, {"try_admit: loses the swap": {"then": [s.swapping]}}),
    Twin("trusts_last_read", SATURATION, REFUSES, {"try_admit: seems to be full": {"then": [s.refusing]}}),
    Twin("lost_swap_is_saturation", SATURATION, REFUSES, {"try_admit: loses the swap": {"then": [s.refusing]}}),
    Twin("limit_lacks_the_maximum", SATURATION, REFUSES, {"accept_threads_first: reads the maximum": {"sets": {}}}),
    Twin("removal_does_not_discharge", SATURATION, LEAKS, {"on_removed: discharges the task": {"sets": {}}}),
    Twin("run_does_not_discharge", SATURATION, LEAKS, {"finish: it has run, or expired": {"sets": {}}}),
]

# These keep every theorem about rest, and never come to it.
LIVELOCKS = [
    Twin("helpers_for_an_empty_queue", POOL, "", {"reserve_worker: finds the queue empty": {"then": [p.reserving]}}),
    Twin("sleeper_never_parks", WAKE_UP, "", {"sleep: finds a task": {"when": []}}),
]
