"""Everything that the pool's threads share goes through these few types, and each tells the probe first."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Probe:
    """What a test harness can see and steer. In production it is this one, which does nothing."""

    def point(self, kind: str, at: str, until: Callable[[], bool] | None = None) -> bool:
        """Comes before each shared access. `until` says when that access would not block.

        Returns False to make a timed park time out, or a spawn fail.
        """
        return True

    def report(self, event: str, **members: object) -> None:
        """An effect has just been committed."""

    def count_awake(self, change: int) -> None:
        """A thread has started or been woken (1), or has ended or gone to sleep (-1)."""

    def start_thread(self, body: Callable[[], None]) -> None:
        threading.Thread(target=body, daemon=True).start()


probe = Probe()


def report(event: str, **members: object) -> None:
    probe.report(event, **members)


def start_thread(body: Callable[[], None]) -> bool:
    """Returns False if there is no thread to be had."""

    def counted_body() -> None:
        body()
        probe.count_awake(-1)

    if not probe.point("spawn", "threads"):
        return False
    probe.count_awake(1)
    try:
        probe.start_thread(counted_body)
    except RuntimeError:
        probe.count_awake(-1)
        return False
    return True


class Atomic(Generic[T]):
    def __init__(self, name: str, value: T) -> None:
        self._name, self._value, self._lock = name, value, threading.Lock()

    def load(self) -> T:
        probe.point("read", self._name)
        return self._value

    def update(self, change: Callable[[T], T]) -> T:
        """Returns the value from before the change."""
        probe.point("write", self._name)
        with self._lock:
            old, self._value = self._value, change(self._value)
        return old

    def store(self, value: T) -> None:
        self.update(lambda _: value)

    def swap_if_still(self, expected: T, value: T) -> bool:
        return self.update(lambda now: value if now == expected else now) == expected


class Lock:
    """Not reentrant."""

    def __init__(self, name: str) -> None:
        self._name, self._lock = name, threading.Lock()

    def __enter__(self) -> None:
        probe.point("lock", self._name, until=lambda: not self._lock.locked())
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()


class TryLock(Lock):
    """Others can see that it is held without waiting for it, so its release is a point too."""

    def __exit__(self, *_: object) -> None:
        self.release()

    def try_acquire(self) -> bool:
        probe.point("write", self._name)
        return self._lock.acquire(blocking=False)

    def release(self) -> None:
        probe.point("write", self._name)
        self._lock.release()


class Parker:
    """Where one thread sleeps, and its interrupt flag. A wake-up that comes before the sleep is remembered."""

    def __init__(self, name: str) -> None:
        self._name, self._changed = name, threading.Condition(threading.Lock())
        self._has_permit = self._is_asleep = self.interrupted = False

    def park(self, timeout: float | None = None) -> bool:
        """Returns False if it timed out. It does not sleep while the thread is interrupted."""
        if not probe.point("park" if timeout is None else "timed_park", self._name, until=self._may_go_on):
            return False
        with self._changed:
            if not self._may_go_on() and timeout != 0:
                self._set_asleep(True)
                self._changed.wait_for(self._may_go_on, timeout)
                self._set_asleep(False)
            was_woken, self._has_permit = self._may_go_on(), False
        return was_woken

    def unpark(self, *, interrupt: bool = False) -> None:
        probe.point("write", self._name)
        with self._changed:
            self._has_permit |= not interrupt
            self.interrupted |= interrupt
            self._set_asleep(False)  # here, so that the count never misses a thread that is about to wake
            self._changed.notify()

    def is_interrupted(self) -> bool:
        probe.point("read", self._name)
        return self.interrupted

    def clear_interrupt(self) -> None:
        probe.point("write", self._name)
        with self._changed:
            self.interrupted = False

    def _may_go_on(self) -> bool:
        return self._has_permit or self.interrupted

    def _set_asleep(self, is_asleep: bool) -> None:
        if is_asleep != self._is_asleep:
            self._is_asleep = is_asleep
            probe.count_awake(-1 if is_asleep else 1)
