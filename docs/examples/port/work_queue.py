"""Tasks, workers, and the one queue between them."""

import bisect
from collections.abc import Callable
from dataclasses import dataclass

import sync
from sync import Lock, Parker, TryLock, report


@dataclass(eq=False)
class Task:
    number: int
    run: Callable[[Parker | None], None]  # gets its worker's parker, to see interrupts by; None on a caller's thread
    priority: int = 0


class Worker:
    def __init__(self, number: int, first_task: Task | None) -> None:
        self.number = number
        self.next_task = first_task  # its first, or one that a synchronous queue has handed over
        self.lock = TryLock(f"w{number} lock")  # held while it runs a task, so whoever gets it knows it is idle
        self.parker = Parker(f"w{number}")
        self.is_active = False
        self.completed = 0

    def interrupt(self) -> None:
        self.parker.unpark(interrupt=True)
        report("interrupt", worker=self.number)

    def interrupt_if_idle(self) -> None:
        if self.lock.try_acquire():
            self.interrupt()
            self.lock.release()


class WorkQueue:
    """`order` is "fifo", "lifo" or "priority". With a capacity of 0 it takes a task only for a worker that waits."""

    def __init__(self, order: str = "fifo", capacity: int | None = None) -> None:
        self._order, self._capacity = order, capacity
        self._lock = Lock("queue")
        self._tasks: list[Task] = []  # the last runs next
        self._takers: list[Worker] = []

    def __len__(self) -> int:
        sync.probe.point("read", "queue")
        return len(self._tasks)

    def offer(self, task: Task) -> bool:
        with self._lock:
            if self._capacity == 0 and self._takers:
                self._takers[-1].next_task = task
                report("hand_off", task=task.number, worker=self._takers[-1].number)
            elif len(self._tasks) == self._capacity:
                return False
            else:
                self._tasks.insert(self._place_for(task), task)
                report("enqueue", task=task.number)
            taker = self._takers.pop() if self._takers else None
        if taker:
            taker.parker.unpark()
        return True

    def take(self, worker: Worker, timeout: float | None) -> Task | None:
        """Returns None if the worker was woken for something else. Raises TimeoutError."""
        with self._lock:
            if self._tasks:
                return self._next_for(worker)
            self._takers.append(worker)
        was_woken = worker.parker.park(timeout)
        with self._lock:
            if worker in self._takers:
                self._takers.remove(worker)
            # An offer may have chosen this worker just as its time ran out, and so have woken no other.
            task, worker.next_task = worker.next_task or self._next_for(worker), None
        if task is None and not was_woken:
            raise TimeoutError
        return task

    def remove(self, task: Task | None, event: str) -> bool:
        """Takes out that task, or with None the next one. `event` says why."""
        with self._lock:
            if task is None and self._tasks:
                task = self._tasks[-1]
            if task is None or task not in self._tasks:
                return False
            self._tasks.remove(task)
            report(event, task=task.number)
            return True

    def drain(self) -> list[Task]:
        with self._lock:
            tasks, self._tasks = self._tasks[::-1], []
            for task in tasks:
                report("drain", task=task.number)
            return tasks

    def _place_for(self, task: Task) -> int:
        if self._order == "priority":
            return bisect.bisect_left(self._tasks, task.priority, key=lambda queued: queued.priority)
        return len(self._tasks) if self._order == "lifo" else 0

    def _next_for(self, worker: Worker) -> Task | None:
        if not self._tasks:
            return None
        report("dequeue", worker=worker.number, task=self._tasks[-1].number)
        return self._tasks.pop()
