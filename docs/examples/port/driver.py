"""What the two halves of the adapter share: building a pool from a request, and making a request's call on it."""

import json
import sys
from collections.abc import Callable
from typing import Any

from pool import Pool, RejectedExecution, Settings
from sync import Parker
from work_queue import Task, WorkQueue

Request = dict[str, Any]
NEVER = 1e6  # seconds


class ToldToThrow(Exception):
    """A task's own exception. Under caller-runs it comes out of `execute`."""


def read_request() -> Request:
    return dict(json.loads(sys.stdin.readline() or '{"op": "quit"}'))


def pool_for(request: Request) -> Pool:
    settings = Settings(request["core"], request["maximum"], request.get("core_timeout", False), NEVER)
    order = {"lifo": "lifo", "prioritized": "priority"}.get(request["queue"], "fifo")
    capacity = 0 if request["queue"] == "synchronous" else request.get("capacity")
    return Pool(settings, WorkQueue(order, capacity), request["policy"])


def task_for(request: Request, run: Callable[[Request, Parker | None], None]) -> Task:
    return Task(request["task"], lambda parker: run(request, parker), request.get("priority", 0))


def answer_to(request: Request, pool: Pool, tasks: dict[int, Task], drained: list[Task]) -> str:
    has_succeeded = True
    try:
        match request["op"]:
            case "execute":
                pool.execute(tasks[request["task"]])
            case "remove":
                has_succeeded = request["task"] in tasks and pool.remove(tasks[request["task"]])
            case "resize" | "set_core":
                pool.reconfigure(**{key: request[key] for key in ("core", "maximum") if key in request})
            case "core_timeout":
                pool.reconfigure(core_timeout=request["allow"])
            case "prestart":
                has_succeeded = pool.prestart()
            case "shutdown":
                pool.shutdown()
            case "shutdown_now":
                drained += pool.shutdown_now()
            case "await_termination":
                has_succeeded = pool.await_termination(NEVER if request["timed"] else None)
    except (RejectedExecution, ToldToThrow, ValueError):
        has_succeeded = False
    return "ok" if has_succeeded else "refused"
