"""The adapter's half for `conform`: one request at a time on real threads, with the figures at rest."""

import threading

import sync
from driver import NEVER, Request, ToldToThrow, answer_to, pool_for, task_for
from sync import Parker
from work_queue import Task


class RestCounter(sync.Probe):
    def __init__(self) -> None:
        self._awake, self._changed = 0, threading.Condition()

    def count_awake(self, change: int) -> None:
        with self._changed:
            self._awake += change
            self._changed.notify()

    def await_rest(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._awake == 0)


class Settled:
    def __init__(self, request: Request) -> None:
        self.counter = sync.probe = RestCounter()
        self.pool = pool_for(request)
        self.pool.terminated = self.count_termination  # type: ignore[method-assign]
        self.terminated_calls = 0
        self.tasks: dict[int, Task] = {}
        self.running: dict[int, Parker] = {}
        self.endings: dict[int, str] = {}
        self.interrupted: set[int] = set()
        self.ran_on_caller = False

    def count_termination(self) -> None:
        self.terminated_calls += 1

    def run_until_told(self, request: Request, parker: Parker | None) -> None:
        if parker is None:
            self.ran_on_caller = True
            return
        number = request["task"]
        self.running[number] = parker
        while number not in self.endings:
            parker.park()
            if parker.is_interrupted():
                self.interrupted.add(number)
                parker.clear_interrupt()
        del self.running[number]
        self.interrupted.discard(number)
        if self.endings.pop(number) == "throw":
            raise ToldToThrow

    def end_task(self, number: int, how: str) -> None:
        parker = self.running[number]
        self.endings[number] = how
        parker.unpark()

    def reply_to(self, request: Request) -> Request:
        self.ran_on_caller = False
        if request["op"] == "execute":
            self.tasks[request["task"]] = task_for(request, self.run_until_told)
        elif request["op"] in ("finish", "throw"):
            self.end_task(request["task"], request["op"])
        elif request["op"] == "expire":
            self.pool.reconfigure(keep_alive=0)
            self.counter.await_rest()
            self.pool.reconfigure(keep_alive=NEVER)
        drained: list[Task] = []
        answer = answer_to(request, self.pool, self.tasks, drained)
        self.counter.await_rest()
        return self.figures("ran_on_caller" if self.ran_on_caller else answer, drained)

    def figures(self, answer: str, drained: list[Task]) -> Request:
        pool = self.pool
        active = sum(worker.is_active for worker in pool.workers)
        completed = pool.completed_by_retired + sum(worker.completed for worker in pool.workers)
        return {
            "answer": answer,
            "state": pool.ctl.load().state.name.lower(),
            "pool_size": len(pool.workers),
            "active": active,
            "largest": pool.largest,
            "queued": len(pool.queue),
            "tasks": completed + active + len(pool.queue),
            "completed": completed,
            "rejected": pool.rejected.load(),
            "terminated_calls": self.terminated_calls,
            "running": list(self.running),
            "interrupted": list(self.interrupted),
            "drained": [task.number for task in drained],
        }

    def dispose(self) -> None:
        self.pool.shutdown_now()
        self.counter.await_rest()
        for number in list(self.running):
            self.end_task(number, "finish")
        self.counter.await_rest()
