"""adapter.py [--slip NAME]: the worked port's adapter, for `conform` and `conform --races`."""

import json
import os
import threading
import traceback

import slips


def die(failure: threading.ExceptHookArgs) -> None:
    """The kit reports an adapter that has gone at once, and one that has gone silent only after its time-out."""
    traceback.print_exception(failure.exc_value)
    os._exit(1)


def main() -> None:
    slips.plant_from_command_line()  # before anything imports the pool
    from driver import read_request
    from settled import Settled
    from stepping import Race

    threading.excepthook = die
    settled = None
    request = read_request()
    while request["op"] != "quit":
        if request["op"] == "race":
            request = Race(request).run()
            continue
        if request["op"] == "new":
            if settled:
                settled.dispose()
            settled = Settled(request)
        reply = settled.reply_to(request) if settled else {"version": 1, "name": "the worked port", "stepping": 1}
        print(json.dumps(reply), flush=True)
        request = read_request()


if __name__ == "__main__":
    main()
