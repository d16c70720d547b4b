"""The executor, in the order of a task's life. The `report` lines tell the checks what has just been committed."""

import itertools
from enum import Enum, IntEnum
from typing import NamedTuple

from sync import Atomic, Lock, Parker, report, start_thread
from work_queue import Task, Worker, WorkQueue

State = IntEnum("State", "RUNNING SHUTDOWN STOP TIDYING TERMINATED")
Spawn = Enum("Spawn", "ADDED REFUSED FAILED")


class Ctl(NamedTuple):
    """One atomic value, so that no worker can be counted in a state that forbids it."""

    state: State
    workers: int

    def plus(self, change: int) -> "Ctl":
        return Ctl(self.state, self.workers + change)


class Settings(NamedTuple):
    core: int
    maximum: int
    core_timeout: bool = False
    keep_alive: float = 60

    def kept_when_idle(self) -> int:
        return 0 if self.core_timeout else self.core

    def checked(self) -> "Settings":
        if self.core < 0 or self.maximum < max(self.core, 1):
            raise ValueError("sizes need 0 <= core <= maximum and 1 <= maximum")
        return self


class RejectedExecution(Exception):
    pass


class Pool:
    """`policy` is "abort", "caller_runs", "discard" or "discard_oldest"."""

    def __init__(self, settings: Settings, queue: WorkQueue, policy: str = "abort") -> None:
        self.ctl = Atomic("ctl", Ctl(State.RUNNING, 0))
        self.settings = Atomic("settings", settings.checked())
        self.rejected = Atomic("rejected", 0)
        self.queue, self.policy = queue, policy
        self._worker_numbers = itertools.count(1)

        self._main_lock = Lock("main lock")  # guards the rest
        self.workers: list[Worker] = []
        self.largest = self.completed_by_retired = 0
        self._termination_waiters: list[Parker] = []

    def terminated(self) -> None:
        """A hook for subclasses."""

    # ---- Execute ----

    def execute(self, task: Task) -> None:
        refusal = self._admit(task)
        if refusal is None:
            return
        self.rejected.update(lambda count: count + 1)
        if self.policy == "caller_runs" and refusal != "shut_down":
            task.run(None)
            return
        made_room = self.policy == "discard_oldest"
        while made_room and refusal == "saturated":
            made_room = self._drop_oldest()
            refusal = self._admit(task)
        if self.policy == "abort" or (self.policy == "discard_oldest" and refusal == "no_thread"):
            raise RejectedExecution(refusal)

    def _admit(self, task: Task) -> str | None:
        """Returns the reason if the task is refused."""
        report("call", op="execute", task=task.number, priority=task.priority)
        refusal = self._place(task)
        if refusal:
            report("reject", task=task.number, reason=refusal)
        report("return", op="execute")
        return refusal

    def _place(self, task: Task) -> str | None:
        ctl = self.ctl.load()
        if ctl.workers < self.settings.load().core:
            if self._add_worker(task, "core") is Spawn.ADDED:
                return None
            ctl = self.ctl.load()
        if ctl.state is State.RUNNING and self.queue.offer(task):
            return self._confirm_queued(task)
        spawn = self._add_worker(task, "maximum")
        if spawn is Spawn.REFUSED:
            return "saturated" if self.ctl.load().state is State.RUNNING else "shut_down"
        return "no_thread" if spawn is Spawn.FAILED else None

    def _confirm_queued(self, task: Task) -> str | None:
        """Between our read of ctl and the offer, the pool may have shut down or lost its last worker."""
        ctl = self.ctl.load()
        if ctl.state is not State.RUNNING and self._withdraw(task):
            return "shut_down"
        has_failed = ctl.workers == 0 and self._add_helper("maximum") is Spawn.FAILED
        return "no_thread" if has_failed and self.ctl.load().workers == 0 and self._withdraw(task) else None

    # ---- Take a task back. Each may empty the queue behind the back of a worker that has just seen it occupied ----

    def _withdraw(self, task: Task) -> bool:
        was_queued = self.queue.remove(task, "withdraw")
        self._try_terminate()
        return was_queued

    def remove(self, task: Task) -> bool:
        was_queued = self.queue.remove(task, "drop")
        self._try_terminate()
        return was_queued

    def _drop_oldest(self) -> bool:
        was_queued = self.queue.remove(None, "drop")
        self._try_terminate()
        return was_queued

    # ---- Add a worker ----

    def prestart(self) -> bool:
        return self._add_helper("core") is Spawn.ADDED

    def _add_helper(self, bound: str) -> Spawn:
        """A helper is a worker with no first task."""
        report("call", op="add_helper")
        spawn = self._add_worker(None, bound)
        report("return", op="add_helper")
        return spawn

    def _add_worker(self, first_task: Task | None, bound: str) -> Spawn:
        if not self._reserve(first_task, bound):
            return Spawn.REFUSED
        worker = Worker(next(self._worker_numbers), first_task)
        report("reserve", worker=worker.number, task=first_task.number if first_task else 0)
        spawn = self._start(worker)
        if spawn is not Spawn.ADDED:
            self._lower_count()
            report("roll_back", worker=worker.number, failed=spawn is Spawn.FAILED)
            self._try_terminate()  # our reservation may have been all that held it up
        return spawn

    def _reserve(self, first_task: Task | None, bound: str) -> bool:
        while True:
            ctl = self.ctl.load()
            if (first_task and ctl.state is not State.RUNNING) or self._is_out_of_work(ctl):
                return False
            if ctl.workers >= getattr(self.settings.load(), bound):
                return False
            if self.ctl.swap_if_still(ctl, ctl.plus(1)):
                return True

    def _start(self, worker: Worker) -> Spawn:
        with self._main_lock:
            # SHUTDOWN is no reason to turn back: others may have queued tasks because they saw this worker counted.
            if self.ctl.load().state >= State.STOP:
                return Spawn.REFUSED
            if not start_thread(lambda: self._run_worker(worker)):
                return Spawn.FAILED
            self.workers.append(worker)
            self.largest = max(self.largest, len(self.workers))
            report("register", worker=worker.number)
            return Spawn.ADDED

    def _lower_count(self) -> None:
        self.ctl.update(lambda ctl: ctl.plus(-1))

    # ---- Run a worker ----

    def _run_worker(self, worker: Worker) -> None:
        first_task, worker.next_task = worker.next_task, None
        task = first_task or self._get_task(worker)
        while task and self._run_task(worker, task):
            task = self._get_task(worker)
        self._exit(worker, has_thrown=task is not None)

    def _run_task(self, worker: Worker, task: Task) -> bool:
        """Returns False if the task threw."""
        with worker.lock:
            # Clearing may wipe out shutdown_now's interrupt, but that comes after STOP, which the read then sees.
            worker.parker.clear_interrupt()
            if self.ctl.load().state >= State.STOP:
                worker.parker.unpark(interrupt=True)
            report("start", worker=worker.number, task=task.number, interrupted=worker.parker.is_interrupted())
            worker.is_active, has_thrown = True, False
            try:
                task.run(worker.parker)
            except Exception:
                has_thrown = True
            worker.is_active = False
            worker.completed += 1
            report("finish", worker=worker.number, threw=has_thrown)
        return not has_thrown

    def _get_task(self, worker: Worker) -> Task | None:
        """Returns None once the worker is no longer counted."""
        timed_out = False
        while True:
            worker.parker.clear_interrupt()  # before the reads, so that news which comes after them ends the wait
            ctl = self.ctl.load()
            if self._is_out_of_work(ctl):
                self._lower_count()
                return None
            settings = self.settings.load()
            may_time_out = ctl.workers > settings.kept_when_idle()
            is_surplus = ctl.workers > settings.maximum or (may_time_out and timed_out)
            if is_surplus and (ctl.workers > 1 or not self.queue):
                if self.ctl.swap_if_still(ctl, ctl.plus(-1)):  # or workers that time out together could all leave
                    return None
                continue
            try:
                if task := self.queue.take(worker, settings.keep_alive if may_time_out else None):
                    return task
                timed_out = False
            except TimeoutError:
                timed_out = True
                report("time_out", worker=worker.number)

    def _is_out_of_work(self, ctl: Ctl) -> bool:
        return ctl.state >= State.STOP or (ctl.state is State.SHUTDOWN and not self.queue)

    def _exit(self, worker: Worker, has_thrown: bool) -> None:
        if has_thrown:
            self._lower_count()
        report("retire", worker=worker.number)
        with self._main_lock:
            self.completed_by_retired += worker.completed
            self.workers.remove(worker)
            report("deregister", worker=worker.number)
        self._try_terminate()
        ctl = self.ctl.load()
        if ctl.state < State.STOP and (has_thrown or self._is_short_of_workers(ctl)):
            self._add_helper("maximum")

    def _is_short_of_workers(self, ctl: Ctl) -> bool:
        """A task may have been queued between a worker's last look at the queue and its leaving."""
        return ctl.workers < self.settings.load().kept_when_idle() or (ctl.workers == 0 and bool(self.queue))

    # ---- Change the settings ----

    def reconfigure(self, **changes: float) -> None:
        """Takes any of the members of Settings."""
        with self._main_lock:
            before = self.settings.load()
            after = before._replace(**changes).checked()  # type: ignore[arg-type]
            self.settings.store(after)
            report("reconfigure", core=after.core, maximum=after.maximum, core_timeout=after.core_timeout)
            for worker in self.workers:
                worker.interrupt_if_idle()
        for _ in range(min(after.core - before.core, len(self.queue))):
            self.prestart()

    # ---- Shut down ----

    def shutdown(self) -> None:
        report("call", op="shutdown")
        with self._main_lock:
            self._advance_to(State.SHUTDOWN)
            for worker in self.workers:
                worker.interrupt_if_idle()
        self._try_terminate()
        report("return", op="shutdown")

    def shutdown_now(self) -> list[Task]:
        report("call", op="shutdown_now")
        with self._main_lock:
            self._advance_to(State.STOP)
            for worker in self.workers:
                worker.interrupt()
            unrun = self.queue.drain()
        self._try_terminate()
        report("return", op="shutdown_now")
        return unrun

    def _advance_to(self, state: State) -> None:
        if self.ctl.update(lambda ctl: Ctl(max(ctl.state, state), ctl.workers)).state < state:
            report("advance", state=state.name.lower())

    def _try_terminate(self) -> None:
        """Follows everything that can make termination possible: a shutdown, a lowered count, a task taken back."""
        while True:
            ctl = self.ctl.load()
            if ctl.state >= State.TIDYING or not self._is_out_of_work(ctl):
                return
            if ctl.workers > 0:
                with self._main_lock:
                    for worker in self.workers[:1]:  # one is enough: it exits, and passes this on
                        worker.interrupt_if_idle()
                return
            if self.ctl.swap_if_still(ctl, Ctl(State.TIDYING, 0)):
                break
        report("tidy")
        self.terminated()
        with self._main_lock:
            self.ctl.store(Ctl(State.TERMINATED, 0))
            report("terminate")
            for waiter in self._termination_waiters:
                waiter.unpark()

    def await_termination(self, timeout: float | None = None) -> bool:
        with self._main_lock:
            if self.ctl.load().state is State.TERMINATED:
                return True
            waiter = Parker(f"waiter {len(self._termination_waiters) + 1}")
            self._termination_waiters.append(waiter)
        return waiter.park(timeout)
