"""The adapter's half for `conform --races`. Only the thread that has the turn runs, from one point to its next."""

import json
import threading
from collections import deque
from collections.abc import Callable
from functools import partial

import sync
from driver import Request, ToldToThrow, answer_to, pool_for, read_request, task_for
from sync import Parker
from work_queue import Task


class Abandoned(BaseException):
    """Unwinds a thread once the kit has moved on to another run."""


class SteppedThread(threading.Thread):
    def __init__(self, body: Callable[[], None]) -> None:
        super().__init__(target=body, daemon=True)
        self.until: Callable[[], bool] | None = None
        self.turn = threading.Lock()  # released to give it the turn
        self.turn.acquire()


class Race(sync.Probe):
    def __init__(self, request: Request) -> None:
        sync.probe = self
        self.pool = pool_for(request)
        self.tasks: dict[int, Task] = {}
        self.finished: set[int] = set()
        self.threads: list[SteppedThread] = []
        self.events: list[Request] = []
        self.replies: list[str] = []
        self.turns, self.ahead = deque(request["turns"]), request["ahead"]
        self.number, self.how = 0, "go"  # of the present turn
        self.next_request: Request | None = None
        self.is_over = threading.Event()
        for calls in request["threads"]:
            self.start_thread(partial(self.perform, calls))

    def run(self) -> Request:
        """Returns the request that ended it."""
        self.pass_turn()
        self.is_over.wait()
        for thread in filter(SteppedThread.is_alive, self.threads):
            thread.turn.release()
            thread.join()
        return self.next_request or {}

    def point(self, kind: str, at: str, until: Callable[[], bool] | None = None) -> bool:
        if not self.next_request:
            me = self.threads[self.number]
            me.until = until
            ready = [i for i, thread in enumerate(self.threads) if not thread.until or thread.until()]
            self.replies.append(json.dumps({"events": self.events, "point": kind, "at": at, "ready": ready}) + "\n")
            self.events = []
            if not self.turns and self.ahead > 0 and self.number in ready:
                self.ahead -= 1
                return True
            self.pass_turn()
            if kind == "end":
                return True
            me.turn.acquire()
        if self.next_request:
            raise Abandoned
        return self.how == "go"

    def pass_turn(self) -> None:
        if not self.turns:
            print("".join(self.replies), end="", flush=True)
            self.replies = []
            request = read_request()
            if request["op"] != "step":
                self.next_request = request
                self.is_over.set()
                return
            self.turns, self.ahead = deque(request["turns"]), request["ahead"]
        self.number, self.how = self.turns.popleft()
        thread = self.threads[self.number]
        if thread.ident:
            thread.turn.release()
        else:
            thread.start()

    def report(self, event: str, **members: object) -> None:
        self.events.append({"event": event, **members})

    def start_thread(self, body: Callable[[], None]) -> None:
        def run_to_the_end() -> None:
            try:
                body()
                self.point("end", "", until=lambda: False)
            except Abandoned:
                pass

        self.threads.append(SteppedThread(run_to_the_end))

    def perform(self, calls: list[Request]) -> None:
        for call in calls:
            self.report("perform", id=call["id"])
            if call["op"] == "execute":
                self.tasks[call["task"]] = task_for(call, self.run_task)
            if call["op"] == "finish":
                self.point("write", f"task {call['task']}")
                self.finished.add(call["task"])
            self.report("answer", id=call["id"], answer=answer_to(call, self.pool, self.tasks, []))

    def run_task(self, call: Request, parker: Parker | None) -> None:
        number = call["task"]
        self.report("run", task=number)
        self.perform(call["calls"])
        if call["body"] == "blocks":
            self.point("park", f"task {number}", lambda: number in self.finished or bool(parker and parker.interrupted))
        if call["body"] == "throws":
            raise ToldToThrow
