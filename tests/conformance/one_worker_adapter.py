"""one_worker_adapter.py [KEY=JSON...]: an adapter with no pool behind it, for the tests of `conform` itself.

It can be one worker with an unbounded queue, which is only given tasks. `hello` is added to its hello, and it
miscounts the queue from task number `wrong_from` on.
"""

import json
import sys


def main() -> None:
    settings = {key: json.loads(value) for key, value in (word.split("=", 1) for word in sys.argv[1:])}
    tasks: list[int] = []
    for request in map(json.loads, sys.stdin):
        if request["op"] == "hello":
            print(json.dumps({"version": 1} | settings.get("hello", {})), flush=True)
            continue
        tasks = [*tasks, request["task"]] if request["op"] == "execute" else []
        busy = min(len(tasks), 1)
        miscount = len(tasks) >= settings.get("wrong_from", sys.maxsize)
        reply: dict[str, object] = {
            "answer": "ok",
            "state": "running",
            "pool_size": busy,
            "active": busy,
            "largest": busy,
        }
        reply |= {"queued": len(tasks) - busy + miscount, "tasks": len(tasks), "completed": 0, "rejected": 0}
        reply |= {"terminated_calls": 0, "running": tasks[:1], "interrupted": [], "drained": []}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
