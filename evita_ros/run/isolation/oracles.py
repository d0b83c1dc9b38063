"""Users' oracles where no scenario's worker is at hand: each in a worker process of its own."""

import contextlib
import functools
import threading
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from evita_ros.analysis.contract import Snapshot
from evita_ros.analysis.oracle_calls import Faults, OracleCalls, died_in
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.analysis.user_oracles import called_through, user_oracles
from evita_ros.core.road import RoadMap
from evita_ros.errors import InputError, SetupError
from evita_ros.planners.deadline import LOADING
from evita_ros.run.isolation.host import Host
from evita_ros.run.isolation.process import ONE_THREAD, STOP_GRACE_SECONDS, DiedError, Timeout

_MOST_DEATHS_IN_A_ROW = 5


@contextlib.contextmanager
def isolated_oracles(
    settings: AnalysisSettings, files: Mapping[str, bytes], stop: threading.Event | None = None
) -> Iterator[None]:
    """For the analyses that this thread makes within, one after the other.

    `files` stand in for the user's. Raises InputError if an oracle cannot be loaded.
    """
    timeout = Timeout(settings.oracle_timeout, "oracle_timeout")
    with contextlib.ExitStack() as stack:
        calls = {}
        for source in settings.oracles:
            make = functools.partial(_Guest, source)
            host = Host(
                make, files, timeout, stop=stop, grace=STOP_GRACE_SECONDS, defaults=ONE_THREAD
            )
            stack.callback(host.close)
            calls[source] = _Remote(source, host)
        stack.enter_context(called_through(calls))
        user_oracles(settings)
        yield


class _Guest(OracleCalls):
    """Keeps the map, which is too large to be sent with each step."""

    _road: RoadMap | None = None

    def take_road(self, road: RoadMap | None) -> None:
        self._road = road
        if road:
            road.on_road([(0.0, 0.0, 0.0, 1.0, 1.0)])  # seconds that are not the oracle's

    def faults(self, snapshot: Snapshot) -> Faults:
        return super().faults(replace(snapshot, road=self._road))


class _Remote:
    def __init__(self, source: str, host: Host) -> None:
        self._source, self._host = source, host
        self._road: RoadMap | None = None
        self._deaths, self._last_death = 0, ""

    def begin(self) -> str:
        if self._host.is_running:
            self._deaths = 0
        elif self._deaths >= _MOST_DEATHS_IN_A_ROW:  # each of a thousand logs would wait for it
            raise SetupError(
                f"{self._last_death}; after {self._deaths} such drives in a row, it is not tried"
            )
        else:
            self._host.dismiss_idle()
            self._road = None
        return str(self._call("begin"))

    def faults(self, snapshot: Snapshot) -> Faults:
        if snapshot.road is not self._road:
            self._call("take_road", snapshot.road)
            self._road = snapshot.road
        faults: Faults = self._call("faults", replace(snapshot, road=None))
        return faults

    def code(self) -> bytes:
        return bytes(self._call("code"))

    def _call(self, method: str, *arguments: object) -> Any:
        try:
            return self._host.call(method, *arguments)
        except DiedError as error:
            self._deaths += 1
            self._last_death = died_in(self._source, error.turn, str(error))
            is_loading = error.turn and error.turn.step == LOADING
            raise (InputError if is_loading else SetupError)(self._last_death) from None
