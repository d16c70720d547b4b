"""Slips that a porter might make. With --slip NAME, the pool is loaded with the first text changed to the second."""

import argparse
import re
import sys
import types
from pathlib import Path

SLIPS = {
    # The JDK's two hangs.
    "jdk_check_under_lock": (
        "if self.ctl.load().state >= State.STOP: return Spawn.REFUSED",
        "if self.ctl.load().state >= (State.SHUTDOWN if worker.next_task else State.STOP): return Spawn.REFUSED",
    ),
    "jdk_discard_oldest_does_not_terminate": ('remove(None, "drop") self._try_terminate()', 'remove(None, "drop")'),
    # Executing.
    "no_second_look": ("if ctl.state is not State.RUNNING and self._withdraw(task):", "if False:"),
    "no_rescue_at_zero_workers": ("has_failed = ctl.workers == 0 and", "has_failed = False and"),
    "blind_increment": ("self.ctl.swap_if_still(ctl, ctl.plus(1))", "self.ctl.update(lambda now: now.plus(1))"),
    "no_check_under_lock": ("if self.ctl.load().state >= State.STOP: return Spawn.REFUSED", "pass"),
    # Failing to start a thread.
    "leaves_task_with_no_thread": ("if has_failed and self.ctl", "if False and self.ctl"),
    "saturated_for_no_thread": ('"no_thread" if spawn is Spawn.FAILED', '"saturated" if spawn is Spawn.FAILED'),
    "registers_before_starting": (
        "if not start_thread(lambda: self._run_worker(worker)): return Spawn.FAILED self.workers.append(worker)"
        ' self.largest = max(self.largest, len(self.workers)) report("register", worker=worker.number)'
        " return Spawn.ADDED",
        'self.workers.append(worker); report("register", worker=worker.number)'
        "; self.largest = max(self.largest, len(self.workers))"
        "; return Spawn.ADDED if start_thread(lambda: self._run_worker(worker)) else Spawn.FAILED",
    ),
    # Running and leaving.
    "keeps_stale_interrupt": ("worker.parker.clear_interrupt() if self.ctl", "if self.ctl"),
    "reads_state_before_clearing_interrupt": (
        "worker.parker.clear_interrupt() if self.ctl.load().state >= State.STOP:",
        "if (self.ctl.load(), worker.parker.clear_interrupt())[0].state >= State.STOP:",
    ),
    "reads_state_before_clearing_wake_up": (
        "worker.parker.clear_interrupt() # before the reads, so that news which comes after them ends the wait"
        " ctl = self.ctl.load()",
        "ctl = self.ctl.load(); worker.parker.clear_interrupt()",
    ),
    "blind_decrement": ("self.ctl.swap_if_still(ctl, ctl.plus(-1))", "self.ctl.update(lambda now: now.plus(-1))"),
    "no_replacement": ("if ctl.state < State.STOP and (has_thrown or self._is_short_of_workers(ctl)):", "if False:"),
    "no_replacement_for_late_task": ("or (ctl.workers == 0 and bool(self.queue))", ""),
    # Shutting down.
    "withdraw_does_not_terminate": ('remove(task, "withdraw") self._try_terminate()', 'remove(task, "withdraw")'),
    "remove_does_not_terminate": ('remove(task, "drop") self._try_terminate()', 'remove(task, "drop")'),
    "roll_back_does_not_terminate": ("self._try_terminate() # our reservation", "# our reservation"),
    "interrupts_before_stop": (
        "self._advance_to(State.STOP) for worker in self.workers: worker.interrupt()",
        "[worker.interrupt() for worker in self.workers]; self._advance_to(State.STOP)",
    ),
    "terminate_wakes_no_worker": ("self.workers[:1]", "[]"),
    "terminate_wakes_no_waiter": ("waiter.unpark()", "pass"),
    "tidies_by_store": (
        "self.ctl.swap_if_still(ctl, Ctl(State.TIDYING, 0))",
        "self.ctl.update(lambda _: Ctl(State.TIDYING, 0))",
    ),
    # Hiding an access from the search, which is then unfinished.
    "no_point_before_sizes": ("self.settings.store(after)", "self.settings._value = after"),
}


def plant(name: str) -> None:
    old, new = SLIPS[name]
    path = Path(__file__).with_name("pool.py")
    text, count = re.subn(r"\s+".join(map(re.escape, old.split())), new, path.read_text("utf-8"))
    if count != 1:
        sys.exit(f"the text that {name} changes occurs {count} times in pool.py, not once")
    sys.modules["pool"] = module = types.ModuleType("pool")
    exec(compile(text, f"{path} with {name}", "exec"), module.__dict__)


def plant_from_command_line(parser: argparse.ArgumentParser | None = None) -> argparse.Namespace:
    parser = parser or argparse.ArgumentParser()
    parser.add_argument("--slip", choices=SLIPS)
    arguments = parser.parse_args()
    if arguments.slip:
        plant(arguments.slip)
    return arguments
