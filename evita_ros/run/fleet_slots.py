"""Runs scenarios with Apollo instances at their wheels, and again after a fault of the set-up."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence

from apollo_bridge.instances.contract import Endpoint
from apollo_bridge.live.session import Check, Inputs, Session, SessionError
from evita_ros.config.settings import RunSettings
from evita_ros.errors import SetupError, StoppedError
from evita_ros.run.execution import Request, Result, Slots
from evita_ros.simulation.apollo.fleet import Fleet, TooFewInstancesError
from evita_ros.simulation.apollo.lease import InstanceFaultError, Lease, SpentLeasesError
from evita_ros.simulation.apollo.settings import ApolloSettings
from evita_ros.simulation.apollo.states import check_sizes, shape_of
from evita_ros.simulation.observer import Observer

_TRIES = 3
_ONCE_UP = ("route", "drive")
# Modules of Cyber sometimes never find each other, and then only a restart helps.
_STUCK_AFTER, _LEAST_PATIENCE = 8, 15.0  # times the slowest start that was checked, and s


def warm_up(
    endpoint: Endpoint, settings: ApolloSettings, on_wait: Callable[[], None] = lambda: None
) -> Iterator[Check]:
    """Each check that an instance passes. It raises SessionError for all but `frames`."""
    shape = shape_of(settings)
    with contextlib.closing(Session(endpoint, shape, on_wait)) as session:
        yield from session.warm_up(Inputs.anywhere(shape), settings.apollo_startup_timeout)
    if session.connection.is_sealed:
        yield "frames"


class FleetSlots(Slots):
    """Leases instances to the scenarios of other `slots`. For any number of threads."""

    def __init__(self, slots: Slots, fleet: Fleet, settings: RunSettings, least: int) -> None:
        self._slots, self._fleet, self._settings, self._least = slots, fleet, settings, least
        self._unordered: set[str] = set()
        self._starts: list[float] = []  # s
        self._slow: set[str] = set()  # those whose last start failed

    @property
    def notes(self) -> Sequence[str]:
        doubts = (
            f"Instance {name} was not started through lockstep/run.sh, so its prediction may have "
            "seen a pose one step late."
            for name in sorted(self._unordered)
        )
        return [*self._fleet.notes, *doubts]

    @property
    def logs(self) -> Mapping[str, str]:
        return self._fleet.logs

    def check(self) -> None:
        """So that a set-up which cannot work is known before a campaign's folder is made."""
        self._slots.check()
        fleet, is_sound = self._fleet, False
        while not is_sound:
            fleet.require(self._least)
            # Those that we start are all alike.
            with fleet.leased(fleet.size if self._settings.apollo else 1) as endpoints:
                is_sound = all([self._comes_up(endpoint) for endpoint in endpoints])  # noqa: C419

    def execute(self, request: Request, observer: Observer | None = None) -> Result:
        if request.wants_trace:
            return self._tried(request, observer)
        while True:
            self._fleet.require(self._least)
            fitted = self._settings.fitted(request.scenario, self._fleet.size)
            request = request._replace(scenario=fitted)
            with contextlib.suppress(TooFewInstancesError):
                return self._tried(request, observer)

    def _tried(self, request: Request, observer: Observer | None) -> Result:
        """An instance that does not come up uses no try of the scenario's, only its own."""
        fleet, vehicles = self._fleet, self._settings.apollo_vehicles(request.scenario)
        check_sizes(request.scenario, vehicles, self._settings)
        earlier: dict[int, InstanceFaultError] = {}
        causes: list[str] = []
        has_lost_worker = False
        while True:
            with fleet.leased(len(vehicles)) as leased:
                endpoints = dict(zip(vehicles, leased, strict=True))
                leases = {
                    i: Lease(
                        one, fleet.map_folder, earlier.get(i), has_lost_worker, self._patience(one)
                    )
                    for i, one in endpoints.items()
                }
                try:
                    result = self._slots.execute(request._replace(leases=leases), observer)
                except SpentLeasesError as error:
                    has_lost_worker, why = True, str(error)
                except InstanceFaultError as error:
                    endpoint = endpoints[error.vehicle]
                    self._blame(endpoint, error)
                    why = f"{endpoint.name}: {error}"
                    if error.check in _ONCE_UP:
                        earlier[error.vehicle] = error
                        causes.append(why)
                    else:
                        self._slow.add(endpoint.name)
                else:
                    for endpoint in leased:
                        fleet.note_drive(endpoint.name)
                        self._slow.discard(endpoint.name)
                    return result
            if len(causes) == _TRIES:
                failure = SetupError(f"all {_TRIES} tries failed. " + "; ".join(causes))
                return Result.of_error(request.scenario, failure)
            if observer:
                observer.abandon(why)

    def _patience(self, endpoint: Endpoint) -> float:
        """All the time after a failed start, as the machine may just have been busy."""
        if endpoint.name in self._slow or not self._starts:
            return math.inf
        return max(_STUCK_AFTER * max(self._starts), _LEAST_PATIENCE)

    def _comes_up(self, endpoint: Endpoint) -> bool:
        began = time.monotonic()
        try:
            passed = set(warm_up(endpoint, self._settings, self._raise_if_stopped))
        except SessionError as error:
            self._blame(endpoint, error)
            return False
        self._starts.append(time.monotonic() - began)
        if "frames" not in passed:
            self._unordered.add(endpoint.name)
        return True

    def _blame(self, endpoint: Endpoint, error: SessionError | InstanceFaultError) -> None:
        self._raise_if_stopped()  # then it was we who ended it
        came_up = error.check in _ONCE_UP
        if error.fault == "refused" or not (came_up or endpoint.is_fresh):
            self._fleet.give_up(endpoint.name, error.cause, endpoint.log())
        else:
            self._fleet.blame(endpoint.name, error.cause, endpoint.log(), came_up=came_up)

    def _raise_if_stopped(self) -> None:
        if self._fleet.is_stopped:
            raise StoppedError
