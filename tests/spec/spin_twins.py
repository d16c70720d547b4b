"""Broken twins of the Promela spec: one for each assertion, and one for each goal of the liveness formula.

A twin is searched with every other assertion and goal switched off, so it can fail only where it is meant to.
"""

import dataclasses
import re

from tests.spec.spin import Config

# A property's name, and which of its assertions in the file this is, counting from 1.
Site = tuple[str, int]

_CHECK = re.compile(r"(?<!#define )\bcheck\((\w+),")
_FORMULA = re.compile(r"(?<=ltl liveness \{ <> \[\] \().*(?=\) \})")


def assertions_in(text: str) -> list[Site]:
    names = _CHECK.findall(text)
    return [(name, names[: index + 1].count(name)) for index, name in enumerate(names)]


def goals_in(text: str) -> list[str]:
    (formula,) = _FORMULA.findall(text)
    return str(formula).split(" && ")


def with_only_assertion(text: str, kept: Site | None) -> str:
    sites = iter(assertions_in(text))
    text = _CHECK.sub(lambda check: check[0] if next(sites) == kept else "un" + check[0], text)
    return "#define uncheck(property, holds) skip\n" + text


def with_only_goal(text: str, goal: str) -> str:
    return _FORMULA.sub(goal, with_only_assertion(text, None))


_SHUTDOWN = Config(shutdowns=1)
_STOP = Config(stops=1)
_FULL = Config(capacity=0, threads_first=1)
_GROWS = Config(core=2, maximum=2, threads_first=1, blocks=2)
_DRAIN = Config(shutdowns=1, drain=1)
_BLIND_RESERVATION = ("ctl_unchanged -> forget; check(no_worker", "true -> forget; check(no_worker")

# Where it must fail, in which configuration, and the slip: this text becomes that.
OF_ASSERTIONS: list[tuple[Site, Config, str, str]] = [
    (
        ("state_never_falls", 1),
        Config(shutdowns=2),
        ":: state >= target -> break :: d_step { state < target ->",
        ":: d_step { true ->",
    ),
    (("no_worker_after_stop", 1), _STOP, *_BLIND_RESERVATION),
    (("no_worker_after_stop", 2), _STOP, "may_register(first) (state < STOP)", "may_register(first) true"),
    (("terminates_at_zero_workers", 1), _SHUTDOWN, ":: out_of_work && n == 0 ->", ":: out_of_work ->"),
    (
        ("terminated_once", 1),
        _STOP,
        "ctl_unchanged -> forget; check(terminates_at",
        "true -> forget; check(terminates_at",
    ),
    (
        ("count_matches_workers", 1),
        Config(spawn_failures=1),
        "count--; in_use[slot] = false;",
        "in_use[slot] = false;",
    ),
    (("count_within_maximum", 1), Config(), *_BLIND_RESERVATION),
    (("core_is_kept", 1), Config(maximum=2, capacity=0), "ctl_unchanged -> retire();", "true -> retire();"),
    (
        ("one_fate", 1),
        _SHUTDOWN,
        "n = count }; d_step { withdraw() }",
        "n = count }; d_step { withdraw(); is_queued = false }",
    ),
    (
        ("rejected_after_shutdown", 1),
        Config(core=0, shutdowns=1),
        "(state == SHUTDOWN && first == 0))) inline",
        "state == SHUTDOWN))\ninline",
    ),
    (
        ("no_interrupt_before_stop", 1),
        _SHUTDOWN,
        "interrupt_if_idle(seek_next_worker())",
        "d_step { interrupt(); seek_next_worker() }",
    ),
    (("no_interrupt_before_stop", 2), _SHUTDOWN, "sees it. */ interrupted[me] = false;", "sees it. */"),
    (("interrupted_after_stop", 1), _STOP, "-> interrupt(); seek_next_worker()", "-> seek_next_worker()"),
    (("interrupted_after_stop", 2), _STOP, "interrupted[me] = true; start_task()", "start_task()"),
    (("no_stranded_task", 1), Config(core=0), "threw || KEPT > 0 || queued > 0", "threw || KEPT > 0"),
    (("shutdown_terminates", 1), _STOP, "}; try_terminate(); /* A task may have", "};\n/* A task may have"),
    (("every_call_returns", 1), _SHUTDOWN, "slot == SLOTS -> unlock() }", "slot == SLOTS -> slot = 0 }"),
    (("enough_slots", 1), Config(core=2, maximum=2), "#define SLOTS (2 * TASKS + 1)", "#define SLOTS 1"),
    (("saturation_is_exact", 1), _FULL, "admitted == admitted_as_read -> admit()", "true -> admit()"),
    (
        ("saturation_is_exact", 2),
        dataclasses.replace(_FULL, tasks=3),
        "admitted_as_read - discharged >= LIMIT ->",
        "true ->",
    ),
    (("growth_follows_demand", 1), _GROWS, "if :: spawn != FAILED -> try_to_grow() :: else fi;", ""),
    (("drain_accepts_own_tasks", 1), _DRAIN, "is_draining = is_draining || state == RUNNING", "skip"),
]

# Further slips in the rules for servers.
OF_SERVERS: list[tuple[Site, Config, str, str]] = [
    (("rejected_after_shutdown", 1), _DRAIN, "is_own_task && is_draining", "is_draining"),
    (
        ("no_stranded_task", 1),
        Config(core=0, shutdowns=1, drain=1, throws=1, spawn_failures=1),
        "d_step { if :: !out_of_work -> forget :: else fi }",
        "skip",
    ),
    (
        ("growth_follows_demand", 1),
        Config(core=2, maximum=2, threads_first=1, tasks=3, blocks=3, shutdowns=1),
        "if :: spawn != FAILED -> try_to_grow()",
        "if :: is_queued && spawn != FAILED -> try_to_grow()",
    ),
]

# Each of these goes round for ever, so it never comes to rest, and no assertion could see it.
OF_GOALS: list[tuple[str, Config, str, str]] = [
    (
        "every_call_has_returned",  # the tasks run and the pool terminates, but a caller spins on
        _STOP,
        ":: state == RUNNING || state >= TIDYING -> break",
        ":: state == RUNNING -> break\n:: state >= TIDYING -> forget",
    ),
    ("every_task_has_a_fate", Config(), "timed_out = false }; take()", "timed_out = false }"),
    ("shutdown_is_complete", _SHUTDOWN, ":: out_of_work -> d_step { retire() }; break", ":: out_of_work"),
]
