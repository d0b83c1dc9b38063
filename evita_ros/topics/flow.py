"""What holds a publisher back: the pace, a pause, and listeners that lag."""

import math
import threading
import time
from collections.abc import Callable, Collection
from typing import NamedTuple

# The first run after an install compiles the analysis, during which the monitor says nothing.
PATIENCE = 120.0  # s
_PATIENCE_WHEN_STOPPING = 5.0  # s
_GRACE = 2.0  # s
_MOST_CATCHING_UP = 0.2  # s
_POLL = 0.05  # s; a signal handler sets `stop`, and cannot wake a condition


class Receipt(NamedTuple):
    stamp: int
    vehicles: frozenset[int]


class Audience:
    """The listeners that a publisher waits for. One that is stuck for `patience` is given up."""

    def __init__(
        self,
        names: Collection[str],
        stop: threading.Event,
        on_giving_up: Callable[[str], None],
        patience: float = PATIENCE,
    ) -> None:
        self._stop, self._on_giving_up, self._patience = stop, on_giving_up, patience
        self._receipts: dict[str, Receipt | None] = dict.fromkeys(names)
        self._others: dict[str, Receipt] = {}
        self._greeted: set[int] = set()
        self._changed = threading.Condition()

    def hear(self, name: str, receipt: Receipt) -> None:
        with self._changed:
            if name in self._receipts:
                self._receipts[name] = receipt
            else:
                self._others[name] = receipt
            self._changed.notify()

    def greet(self, vehicles: Collection[int], grace: float = _GRACE) -> None:
        """Gives the listeners that are not waited for a moment to connect, once for a vehicle."""
        new = set(vehicles) - self._greeted
        self._greeted |= new
        with self._changed:
            self._changed.wait_for(
                lambda: all(new <= each.vehicles for each in self._others.values()), grace
            )

    def wait(self, stamp: int, vehicles: Collection[int] = (), latest: float = math.inf) -> None:
        """Until each confirms `stamp` and the vehicles. A time past `latest` is an old run's."""
        started = time.monotonic()

        def is_behind(receipt: Receipt | None) -> bool:
            if receipt is None or not receipt.vehicles.issuperset(vehicles):
                return True
            return stamp > 0 and not stamp <= receipt.stamp <= latest

        with self._changed:
            while behind := [name for name, each in self._receipts.items() if is_behind(each)]:
                patience = _PATIENCE_WHEN_STOPPING if self._stop.is_set() else math.inf
                if time.monotonic() - started < min(patience, self._patience):
                    self._changed.wait(_POLL)
                    continue
                for name in behind:
                    del self._receipts[name]
                    self._on_giving_up(name)


class Pace:
    """Lets `factor` simulated seconds pass in a second; any number if it is 0, or on `stop`."""

    def __init__(self, factor: float, stop: threading.Event) -> None:
        self.factor, self._stop = factor, stop
        self._steps_granted = self._steps_taken = 0  # each is counted by one thread
        self._going = threading.Event()
        self._going.set()
        self._due = -math.inf
        self.paused_seconds = 0.0

    @property
    def is_paused(self) -> bool:
        return not self._going.is_set()

    @property
    def _has_a_step(self) -> bool:
        return self._steps_taken < self._steps_granted

    def pause(self) -> None:
        self._going.clear()

    def resume(self) -> None:
        self._steps_granted = self._steps_taken
        self._going.set()

    def step(self) -> None:
        """Pauses, but lets one more `wait` through."""
        self._steps_granted += 1
        self.pause()

    def wait_while_paused(self) -> None:
        while self.is_paused and not (self._has_a_step or self._stop.is_set()):
            before = time.monotonic()
            self._going.wait(_POLL)
            self.paused_seconds += time.monotonic() - before

    def wait(self, simulated_seconds: float) -> None:
        """Until so much more may be shown. Lost time is not made up for with a rush."""
        if factor := self.factor:
            due = self._due + simulated_seconds / factor
            self._due = due if due >= time.monotonic() - _MOST_CATCHING_UP else time.monotonic()
            self._stop.wait(max(self._due - time.monotonic(), 0.0))
        self.wait_while_paused()
        self._steps_taken += self._has_a_step
