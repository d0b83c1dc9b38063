"""Runs scenarios with Apollo instances at their wheels, and again after a fault of the set-up."""

import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from apollo_bridge.instances.contract import Endpoint
from apollo_bridge.live.session import Inputs, Session, SessionError
from evita_ros.config.settings import RunSettings, Settings
from evita_ros.core.outcome import Outcome
from evita_ros.core.scenario import Scenario
from evita_ros.core.trace import Trace
from evita_ros.errors import SetupError, StoppedError
from evita_ros.results.trace_quota import ANY_TRACE, TraceQuota
from evita_ros.run.execution import InProcess, Result
from evita_ros.run.isolation.workers import Workers
from evita_ros.simulation.apollo.fleet import Fleet, TooFewInstancesError
from evita_ros.simulation.apollo.lease import InstanceFaultError, Lease, Leases, SpentLeasesError
from evita_ros.simulation.apollo.states import shape_of
from evita_ros.simulation.observer import Observer

_Answer = TypeVar("_Answer")
_TRIES = 3
_ONCE_UP = ("route", "drive")


class _TriedOutError(SetupError):
    """Every try at one scenario ended in a fault."""


class FleetRunner:
    """A `Runner` for any number of threads."""

    def __init__(self, runner: InProcess | Workers, fleet: Fleet, settings: RunSettings) -> None:
        self._runner, self._fleet, self._settings = runner, fleet, settings
        self._least = 1
        if isinstance(settings, Settings) and settings.is_all_apollo:
            self._least = settings.min_vehicles
        self._unordered: set[str] = set()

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
        self._runner.check()
        fleet, is_sound = self._fleet, False
        while not is_sound:
            fleet.require(self._least)
            # Those that we start are all alike.
            with fleet.leased(fleet.size if self._settings.apollo else 1) as endpoints:
                is_sound = all([self._comes_up(endpoint) for endpoint in endpoints])  # noqa: C419

    def run(self, scenario: Scenario) -> tuple[Trace, Outcome]:
        return self._tried(scenario, None, lambda leases: self._runner.run(scenario, leases))

    def execute(
        self, scenario: Scenario, observer: Observer | None = None, quota: TraceQuota = ANY_TRACE
    ) -> Result:
        """The scenario is `fitted` to the instances that work."""
        while True:
            self._fleet.require(self._least)
            scenario = self._settings.fitted(scenario, self._fleet.size)
            execute = functools.partial(self._runner.execute, scenario, observer, quota)
            try:
                return self._tried(scenario, observer, execute)
            except _TriedOutError as error:
                return Result(scenario, Outcome(error=str(error)))
            except TooFewInstancesError:
                continue

    def _tried(
        self,
        scenario: Scenario,
        observer: Observer | None,
        drive: Callable[[Leases], _Answer],
    ) -> _Answer:
        """An instance that does not come up uses no try of the scenario's, only its own."""
        fleet, vehicles = self._fleet, self._settings.apollo_vehicles(scenario)
        earlier: dict[int, InstanceFaultError] = {}
        causes: list[str] = []
        has_lost_worker = False
        while True:
            with fleet.leased(len(vehicles)) as leased:
                endpoints = dict(zip(vehicles, leased, strict=True))
                leases = {
                    i: Lease(endpoint, fleet.map_folder, earlier.get(i), has_lost_worker)
                    for i, endpoint in endpoints.items()
                }
                try:
                    answer = drive(leases)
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
                    for endpoint in leased:
                        fleet.note_drive(endpoint.name)
                    return answer
            if len(causes) == _TRIES:
                raise _TriedOutError(f"all {_TRIES} tries failed. " + "; ".join(causes))
            if observer:
                observer.abandon(why)

    def _comes_up(self, endpoint: Endpoint) -> bool:
        shape = shape_of(self._settings)
        with contextlib.closing(Session(endpoint, shape, self._raise_if_stopped)) as session:
            try:
                list(session.warm_up(Inputs.anywhere(shape), self._settings.apollo_startup_timeout))
            except SessionError as error:
                self._blame(endpoint, error)
                return False
        if not session.connection.is_sealed:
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
