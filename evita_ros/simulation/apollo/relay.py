"""Hands what is driven to an observer in another thread, since Apollo's clock waits for nobody."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

_Observer = TypeVar("_Observer")


class Relay(Generic[_Observer]):
    """Calls are made in order. The error of one is raised by a later call here."""

    def __init__(self, observer: _Observer | None) -> None:
        self._observer = observer
        self._thread = ThreadPoolExecutor(1, "relay")
        self._calls = deque[Future[None]]()

    def tell(self, call: Callable[[_Observer], None]) -> None:
        self.is_idle()
        if self._observer is not None:
            self._calls.append(self._thread.submit(call, self._observer))

    def is_idle(self) -> bool:
        while self._calls and self._calls[0].done():
            self._calls.popleft().result()
        return not self._calls

    def close(self) -> None:
        """Returns when all has been told."""
        self._thread.shutdown()
        self.is_idle()
