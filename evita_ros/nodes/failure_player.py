"""Plays a campaign's failures from its folder, beside a search that does not wait for that."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Self

from evita_ros.config.settings import RunSettings
from evita_ros.display.reel import Reel
from evita_ros.nodes.publishing import Publisher
from evita_ros.results.campaign_store import open_campaign
from evita_ros.results.summary import Summary

_POLL = 0.1  # s


class FailurePlayer:
    """Its exit waits for the kinds of finding that are still to be played, unless `stop` is set."""

    def __init__(
        self, publisher: Publisher, stop: threading.Event, on_open: Callable[[RunSettings], None]
    ) -> None:
        self._publisher, self._stop, self._on_open = publisher, stop, on_open
        self._thread = ThreadPoolExecutor(1, "failures")
        self._playing: Future[None] | None = None
        self._stored, self._is_over = 0, False
        self.played = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self._is_over = True
        if error:
            self._stop.set()
        self._thread.shutdown()
        if self._playing and not error:
            self._playing.result()

    def hear(self, summary: Summary) -> None:
        """Of each scenario that has been stored."""
        self._stored = summary.executed_scenarios
        if self._playing is None:
            self._playing = self._thread.submit(self._play, Path(summary.folder))

    def _play(self, folder: Path) -> None:
        with open_campaign(folder) as store:
            self._on_open(store.settings)
            reel = Reel(store)
            while not self._stop.is_set():
                is_over = self._is_over  # before the count, so that the last scenario is not missed
                if piece := reel.next_piece(self._stored, is_over=is_over):
                    self._publisher.play(piece)
                    self.played += 1
                elif is_over:
                    break
                else:
                    self._stop.wait(_POLL)
        self._publisher.drain()
